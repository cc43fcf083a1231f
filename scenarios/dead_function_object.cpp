// A C library keeps a pointer to a std::function whose scope has ended.
// expect: dead-function-object
#include <cstdio>
#include <functional>

#include "leftovers.h"

void* context;

__attribute__((noinline)) void fire() { (*static_cast<std::function<void()>*>(context))(); }

__attribute__((noinline)) void subscribe(int id) {
#ifdef FIXED
    static
#endif
        std::function<void()> handlers[32];
    handlers[0] = [id] { std::printf("event for %d\n", id); };
    context = &handlers[0];
}

int main() {
    subscribe(4);
    leave_on_stack(Leftover::noncanonical);
    fire();
    std::puts("done");
}
