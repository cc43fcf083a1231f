// A callback that nobody set is called.
// expect: empty-function
#include <cstdio>
#include <functional>

struct Transfer {
    std::function<void(int)> on_progress;
    std::function<void()> on_done;

    __attribute__((noinline)) void run() {
        for (int percent = 0; percent <= 100; percent += 50) on_progress(percent);
#ifdef FIXED
        if (!on_done) return;
#endif
        on_done();
    }
};

int main() {
    Transfer transfer;
    transfer.on_progress = [](int percent) { std::printf("%d%%\n", percent); };
    transfer.run();
}
