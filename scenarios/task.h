// A small coroutine type: it starts at once, and a coroutine that awaits it is resumed when it ends.
#pragma once

#include <coroutine>
#include <exception>

struct Task {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct HandOver : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle self) noexcept {
            auto next = self.promise().awaiter;
            return next ? next : std::noop_coroutine();
        }
    };

    struct promise_type {
        std::coroutine_handle<> awaiter;
        Task get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        HandOver final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };

    bool await_ready() { return handle.done(); }
    void await_suspend(std::coroutine_handle<> awaiter) { handle.promise().awaiter = awaiter; }
    void await_resume() {}

    Handle handle;
};
