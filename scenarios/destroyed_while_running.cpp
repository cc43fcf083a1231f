// A one-shot handler clears the std::function that is running it, then uses a capture.
// expect: destroyed-while-running
// lambda: on_reply = [
#include <cstdio>
#include <functional>

struct Tally {
    int replies = 0;
};

struct Request {
    std::function<void(int)> on_reply;

    __attribute__((noinline)) void finish() { on_reply = nullptr; }

    __attribute__((noinline)) void deliver(int status) {
#ifdef FIXED
        auto handler = std::move(on_reply);
        handler(status);
#else
        on_reply(status);
#endif
    }
};

int main() {
    Tally tally;
    Request request;
    long total = 0, weight = 2;
    request.on_reply = [&tally, &total, &request, weight](int status) {
        request.finish();
        tally.replies += 1;
        total += status * weight;
    };
    request.deliver(200);
    std::printf("%d replies\n", tally.replies);
}
