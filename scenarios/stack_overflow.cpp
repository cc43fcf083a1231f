// A recursive retry never counts down.
// expect: stack-overflow retry
// lambda: retry = [&retry]
#include <cstdio>
#include <functional>

volatile long turns = 0, failures = 0;

__attribute__((noinline)) bool download(int tries) {
    std::function<bool(int)> retry = [&retry](int times) {
        turns = turns + 1;
        if (times == 0) return false;
#ifdef FIXED
        --times;
#endif
        bool done = retry(times);
        failures = failures + !done;
        return done;
    };
    return retry(tries);
}

int main(int argc, char**) { std::printf("%d\n", download(argc + 2)); }
