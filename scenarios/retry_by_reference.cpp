// The working twin: captured by reference, it tries three times and the counter ends at 0.
// expect: exit
#include <cstdio>
#include <functional>

#include "leftovers.h"

__attribute__((noinline)) bool fetch(int left) {
    std::printf("download failed, %d tries left\n", left);
    return false;
}

__attribute__((noinline)) int download() {
    int times = 3;
    std::function<bool()> tryDownload = [&] {
        if (times == 0) return false;
        return fetch(--times) || tryDownload();
    };
    tryDownload();
    return times;
}

int main() {
    leave_on_stack(Leftover::stack_address);
    std::printf("the counter ends at %d\n", download());
}
