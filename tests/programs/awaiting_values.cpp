// GCC gives the state's store the function's last line when the co_await initialises a variable.
#include <coroutine>

struct Lazy {
    struct promise_type {
        Lazy get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_value(int) {}
        void unhandled_exception() {}
    };
    std::coroutine_handle<promise_type> handle;
    bool await_ready() { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<>) { return std::noop_coroutine(); }
    int await_resume() { return 1; }
};

Lazy count() {  // count begins
    int amount = co_await Lazy{};  // count waits
    co_return amount;
}

__attribute__((noinline)) void pause_here() { asm volatile(""); }

int main() {
    Lazy fresh = count(), started = count();
    started.handle.resume();
    pause_here();
    return fresh.handle.done();
}
