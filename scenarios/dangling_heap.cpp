// A timeout handler outlives the connection whose `this` it captured.
// expect: dangling-heap-capture this
// lambda: timers.push_back([this]
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

std::vector<std::function<void()>> timers;

struct Stats {
    int timeouts = 0;
};

struct Connection {
    long id;
    Stats* stats;

    __attribute__((noinline)) void arm() {
        timers.push_back([this] {
            ++stats->timeouts;
        });
    }
};

int main() {
    Stats stats;
    auto connection = std::make_unique<Connection>(Connection{7, &stats});
    connection->arm();
#ifdef FIXED
    timers.clear();
#endif
    connection.reset();
    for (auto& timer : timers) timer();
    std::printf("%d timeouts\n", stats.timeouts);
}
