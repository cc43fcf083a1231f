// The lambda has a dangling capture, but what it trips over is a null argument.
// expect: unrelated
#include <cstdio>
#include <functional>
#include <memory>

struct Mirror {
    int port = 443;
};

__attribute__((noinline)) void probe(const std::function<int(Mirror*)>& port_of, Mirror* mirror) {
    std::printf("%d\n", port_of(mirror));
}

int main(int argc, char**) {
    auto log = std::make_unique<long>(0);
    bool verbose = argc > 5;
    std::function<int(Mirror*)> port_of = [lines = log.get(), verbose](Mirror* mirror) {
        if (verbose) ++*lines;
        return mirror->port;
    };
    log.reset();
    probe(port_of, argc > 5 ? new Mirror : nullptr);
}
