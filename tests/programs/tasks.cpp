// A healthy queue of tasks: some wait, some were dropped, and one has run and outlived what it captured.
#include <future>
#include <list>

int main() {
    std::list<std::packaged_task<long()>> queue;
    int* input = new int(3);
    queue.emplace_back([input] { return *input; });  // finished
    for (long number = 0; number < 50; ++number) queue.emplace_back([number] { return number; });  // waiting
    queue.front()();
    queue.resize(31);
    delete input;
    asm volatile("" ::"r"(&queue) : "memory");
    __builtin_trap();
}
