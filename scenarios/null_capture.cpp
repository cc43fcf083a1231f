// A shared_ptr is moved into one lambda before a second one copies it.
// expect: null-capture file
// lambda: steps.push_back([file]
#include <cstdio>
#include <functional>
#include <memory>
#include <vector>

struct File {
    long written = 0;
    long size = 4096;
};

__attribute__((noinline)) std::vector<std::function<void()>> plan(std::shared_ptr<File> file) {
    std::vector<std::function<void()>> steps;
#ifdef FIXED
    steps.push_back([target = file] { target->written = target->size; });
#else
    steps.push_back([target = std::move(file)] { target->written = target->size; });
#endif
    steps.push_back([file] { std::printf("%ld bytes\n", file->size); });
    return steps;
}

int main() {
    for (auto& step : plan(std::make_shared<File>())) step();
}
