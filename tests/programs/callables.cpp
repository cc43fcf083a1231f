// One of each callable, all alive when the program aborts. A test finds a lambda's line by its comment.
#include <absl/functional/any_invocable.h>
#include <absl/functional/function_ref.h>

#include <boost/function.hpp>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <future>
#include <string>
#include <vector>

using Function = std::function<int(int)>;

__attribute__((noinline)) int triple(int number) {
    return number * 3;  // triple's body
}
__attribute__((noinline)) int add(int left, int right) { return left + right; }

struct Scaler {
    int factor;
    int operator()(int number) const { return number * factor; }
};

struct Meter {
    int total = 5;
    __attribute__((noinline)) int read(int extra) { return total + extra; }
    Function by_pointer() { return [this](int n) { return total + n; }; }  // this
    Function by_copy() { return [*this](int n) { return total - n; }; }    // *this
};

struct Hooks {
    int id;
    Function on_done;
};

template <class T>
void keep(T& object) { asm volatile("" : : "r"(&object) : "memory"); }
template <class... T>
void keep_all(T&... objects) { (keep(objects), ...); }

int main(int argc, char**) {
    int count = argc + 6, other = argc + 1;
    std::string label = "a label too long for the small buffer";
    Meter meter;
    Scaler scaler{4};

    Function empty;
    Function small = [count, &other](int n) { return count + other + n; };  // small
    Function twin = [count, &other](int n) { return count * other - n; };   // twin
    Function large = [label,  // large
                      doubled = count * 2](int n) {
        return int(label.size()) + doubled + n;  // large's body
    };
    Function generic = [count](auto n) { return n ^ count; };  // generic
    Function outer = [small](int n) { return small(n) + 1; };  // outer
    Function recursive = [&recursive](int n) { return n ? recursive(n - 1) + 1 : 0; };  // recursive
    Function pointer = triple;
    Function functor = scaler;
    Function referring = std::ref(scaler);
    Function bound = std::bind(add, 40, std::placeholders::_1);
    Function method = std::bind(&Meter::read, &meter, std::placeholders::_1);
    Function front = std::bind_front(add, 41);
    Function this_pointer = meter.by_pointer(), this_copy = meter.by_copy();
    std::function<int(Meter&, int)> member = &Meter::read;
    auto bare = [count](int n) { return count % (n + 2); };        // bare
    auto bare_twin = [count](int n) { return count / (n + 2); };   // bare twin
    Function* indirect = &small;

    std::packaged_task<int(int)> task([count](int n) {  // task
        return count + n + 9;  // task's body
    });
    boost::function<int(int)> boosted = [count](int n) { return count + n + 10; };        // boosted
    boost::function<int(int)> boosted_large = [label, count](int) { return int(label.size()) + count; };  // boosted large
    absl::AnyInvocable<int(int)> invocable = [count](int n) { return count + n + 11; };   // invocable
    absl::FunctionRef<int(int)> borrowed = bare;
#ifdef __cpp_lib_move_only_function
    std::move_only_function<int(int)> move_only = [count, owned = std::make_unique<int>(3)](int n) { return count + *owned + n; };  // move only
    keep(move_only);
#endif
    std::vector<Function> list{small, empty, pointer};
    Hooks hooks{1, twin};
    alignas(Function) unsigned char bytes[sizeof(Function)];
    std::memset(bytes, 'Z', sizeof bytes);
    Function* garbage = reinterpret_cast<Function*>(bytes);

    keep_all(empty, small, twin, large, generic, outer, recursive, pointer, functor, referring, bound, method, front);
    keep_all(this_pointer, this_copy, member, bare, bare_twin, indirect, task, boosted, boosted_large, invocable);
    keep_all(borrowed, list, hooks, garbage, bytes);
    int sum = large(triple(1));  // call large
    sum += pointer(2);           // call pointer
    task(3);                     // call task
    sum += bare(1) + bare_twin(1) + borrowed(1);
    if (sum) std::abort();
    keep_all(bare, bare_twin, indirect, garbage, borrowed);
}
