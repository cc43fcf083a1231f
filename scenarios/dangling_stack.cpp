// A lambda refers to a local of a function that has returned.
// expect: dangling-stack-capture mirrors
// lambda: return [&mirrors]
#include <cstdio>
#include <functional>
#include <vector>

#include "leftovers.h"

__attribute__((noinline)) std::function<int(int)> port_picker() {
    volatile char scratch[1024] = {};
    std::vector<int> mirrors{8080 + scratch[0], 8081, 8082};
#ifdef FIXED
    return [mirrors](int attempt) { return mirrors[attempt % 3]; };
#else
    return [&mirrors](int attempt) { return mirrors[attempt % 3]; };
#endif
}

int main(int argc, char**) {
    auto pick = port_picker();
    leave_on_stack(Leftover::noncanonical);
    std::printf("port %d\n", pick(argc));
}
