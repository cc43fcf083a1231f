// The wrappers that only the newest GCC has. `make matrix` checks each variable against its line's comment.
#include <cstdlib>
#include <functional>
#include <string>

int main(int argc, char**) {
    std::string text = "long enough for the heap";
    auto bare = [argc] { return argc; };  // referred: stack
    std::function_ref<int()> referred = bare;
    std::copyable_function<int()> small = [argc] { return argc + 1; };               // small: inline
    std::copyable_function<int()> large = [argc, text] { return argc + text[0]; };   // large: heap
    std::move_only_function<int()> moved = [argc] { return argc + 2; };              // moved: inline
    if (referred() + small() + large() + moved()) std::abort();
}
