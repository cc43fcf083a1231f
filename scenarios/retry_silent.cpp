// The same copy, never called: the program exits 0, and only a trace shows the bug.
// expect: exit
// trace: self-capture
// lambda: tryDownload = [
#include <cstdio>
#include <functional>

#include "leftovers.h"

__attribute__((noinline)) bool fetch(int left) {
    std::printf("download failed, %d tries left\n", left);
    return false;
}

__attribute__((noinline)) int download() {
    int times = 3;
    std::function<bool()> tryDownload = [=]() mutable {
        if (times == 0) return false;
        return fetch(--times) || tryDownload();
    };

    return times;
}

int main() {
    leave_on_stack(Leftover::zero);
    std::printf("the counter ends at %d\n", download());
}
