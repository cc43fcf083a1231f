// Usage: events ROUNDS SPINS. Each round makes, copies, calls and destroys a function object, then computes.
#include <cstdlib>
#include <functional>

volatile unsigned long sink;

int main(int, char** argv) {
    std::function<void(char)> watched = [](char) {};
    watched('c');
    for (long round = std::atol(argv[1]); round; --round) {
        long spins = std::atol(argv[2]);
        std::function<void()> work = [&spins] {
            for (long i = 0; i < spins; ++i) sink = sink * 31 + i;
        };
        auto copy = work;
        copy();
    }
}
