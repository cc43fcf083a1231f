// The first argument names a run; all but `healthy`, `in_turn`, `storage` and `spin` have a bug that only a trace shows.
#include <cstring>
#include <functional>
#include <new>
#include <string>
#include <thread>
#include <vector>

using Job = std::function<int()>;
volatile int sink;

int if_set(const Job& job) { return job ? job() : 0; }

void deeper(const Job& job, int levels) {
    char pad[200];
    sink = job() + sizeof pad;
    if (levels) deeper(job, levels - 1);
}
void in_turn() { deeper([] { return 1; }, 3); }

void healthy() {
    Job helped, restoring;
    helped = [helped] { return if_set(helped); };
    restoring = [&restoring, previous = restoring] { return restoring = Job(previous), 0; };
    std::vector<Job> jobs;
    int base = 1;
    for (int i = 0; i < 9; ++i) jobs.push_back([&base, text = std::string(i, 'x')] { return base + int(text.size()); });
    std::swap(jobs[0], jobs[8]);
    std::thread([moved = std::move(jobs)]() mutable {
        for (Job job : moved) sink = job();
    }).join();
    Job chain;
    chain = [previous = chain] { return previous ? previous() : 0; };
    Job once = [&once] { once = nullptr; return 0; };
    std::function<void(char)> other = [](char) {};
    other('c');
    sink = chain() + once();
}

struct Throws {
    Throws() = default;
    Throws(const Throws&) {}
};
struct alignas(16) Wide {
    char byte;
};

void storage() {
    Job small = [number = 1] { return number; };
    Job throws = [held = Throws()] { return 0; };
    Job wide = [held = Wide()] { return int(held.byte); };
    Job assigned;
    assigned = [text = std::string(40, 'x'), more = 1] { return int(text.size()) + more; };
    __builtin_trap();
}

void empty_copy() {
    Job job;
    job = [job] { return job(); };  // empty_copy
}

void destroyed() {
    alignas(Job) char storage[sizeof(Job)];
    Job* job = new (storage) Job([] { return 1; });  // destroyed
    job->~Job();
    sink = (*job)();
}

void in_own_call() {
    static Job job;
    job = [count = 3, target = &job] {  // in_own_call
        *target = [] { return 0; };
        return count;
    };
    sink = job();
}

Job make_reader() {
    int local = 4;
    return [&local] { return local; };  // dead_reference
}
void dead_reference() { sink = make_reader()(); }

void spin() {
    for (Job job = [] { return 1; };;) sink = job();
}

int main(int, char** argv) {
#define RUN(name) if (!std::strcmp(argv[1], #name)) name()
    RUN(healthy); RUN(empty_copy); RUN(destroyed); RUN(in_own_call); RUN(dead_reference); RUN(spin); RUN(storage); RUN(in_turn);
}
