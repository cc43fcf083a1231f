// Function objects that were destroyed in heap memory that is still in use. Only one is still there.
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <variant>
#include <vector>

using Job = std::function<int()>;
struct Timer {
    long deadline;
    Job job;
};

void* volatile kept;
template <class T>
__attribute__((noinline)) T* keep(T* object) {
    kept = object;
    asm volatile("" ::: "memory");
    return object;
}

int main() {
    int* number = new int[100];
    keep(new std::optional<Job>([number] { return number[0]; }))->reset();
    keep(new std::optional<Timer>(Timer{1, [number] { return number[1]; }}))->reset();
    *keep(new std::variant<std::monostate, std::function<long()>>([number] { return long(number[2]); })) = {};
    keep(new std::optional<std::function<char()>>([number] { return char(number[3]); }));  // engaged
#ifdef __GLIBCXX__
    auto* text = keep(new std::string);
    delete keep(new std::vector<std::function<short()>>(8, [number] { return short(number[4]); }));
    text->reserve(8 * sizeof(Job) - 1);
#endif
    delete[] number;
    std::abort();
}
