// A coroutine is resumed once more after it has finished.
// expect: dead-function-object
// flags: -std=c++20
#include <cstdio>

#include "task.h"

__attribute__((noinline)) Task fetch(int pages) {
    for (int page = 0; page < pages; ++page) co_await std::suspend_always{};
}

__attribute__((noinline)) void pump(std::coroutine_handle<> handle) {
#ifdef FIXED
    if (handle.done()) return;
#endif
    handle.resume();
    std::puts("resumed");
}

int main() {
    Task task = fetch(2);
    for (int round = 0; round < 3; ++round) pump(task.handle);
    task.handle.destroy();
}
