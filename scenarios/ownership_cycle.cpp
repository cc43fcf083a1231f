// A session's own callback keeps the session alive. It aborts so that there is a core to scan.
// expect: unrelated
// scan: ownership-cycle
// lambda: on_close = [self
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <memory>

struct Session : std::enable_shared_from_this<Session> {
    int id = 12;
    std::function<void()> on_close;

    __attribute__((noinline)) void start() {
        on_close = [self = shared_from_this()] { std::printf("closing %d\n", self->id); };
    }
};

int main() {
    std::make_shared<Session>()->start();
    std::abort();
}
