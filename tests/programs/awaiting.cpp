// Two coroutines, one awaiting the other. With an argument, the inner one is resumed after it was destroyed.
#include <cstdlib>

#include "../../scenarios/task.h"

Task inner(int limit) {
    int seen = limit + 4;
    co_await std::suspend_always{};  // inner waits
    if (seen) std::abort();
}

Task outer(Task& child) {
    co_await child;  // outer waits
}

__attribute__((noinline)) void pause_here() { asm volatile(""); }

int main(int argc, char**) {
    Task child = inner(3);
    Task parent = outer(child);
    std::coroutine_handle<> nothing;
    pause_here();
    if (argc > 1) child.handle.destroy();
    child.handle.resume();
    return parent.handle.done() + bool(nothing);
}
