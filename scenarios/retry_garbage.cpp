// The same copy, where the storage holds a value that is no address.
// expect: self-capture tryDownload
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
    tryDownload();
    return times;
}

int main() {
    leave_on_stack(Leftover::noncanonical);
    std::printf("the counter ends at %d\n", download());
}
