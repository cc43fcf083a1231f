// Stack overflows. `turns` counts the calls that got as far as their first statement.
#include <cstring>
#include <functional>
#include <thread>

volatile long turns, sink;
std::function<long(long)> ping, pong, walk;

__attribute__((noinline)) long plain(long n) {
    turns = turns + 1;
    return sink = plain(n + 1) + 1;
}

int main(int, char** argv) {
    ping = [](long n) { turns = turns + 1; return sink = pong(n + 1); };
    pong = [](long n) { return sink = ping(n) + 1; };
    walk = [](long n) -> long {  // walk
        turns = turns + 1;
        if (n * 2654435761 >> 9 & 1) return sink = walk(n + 1) + 1;
        return sink = walk(n + 1) * 2;
    };
    if (!std::strcmp(argv[1], "mutual")) ping(0);        // mutual
    if (!std::strcmp(argv[1], "irregular")) walk(0);     // irregular
    if (!std::strcmp(argv[1], "plain")) plain(0);        // plain
    std::thread([] {
        sink = walk(0);  // thread
    }).join();
}
