// A translation unit as big as asio makes it, with a vector of 10,000 functions. It aborts.
#include <asio.hpp>
#include <cstdlib>
#include <functional>
#include <vector>

std::function<int(int)> one;
std::vector<std::function<int(int)>> many;

int main(int argc, char**) {
    asio::io_context io;
    asio::steady_timer timer(io);
    timer.async_wait([](asio::error_code) {});
    io.run();
    one = [argc](int n) { return n + argc; };
    for (int i = 0; i < 10000; ++i) many.push_back([i](int n) { return n + i; });
    std::abort();
}
