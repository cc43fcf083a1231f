// Stored closures, then an abort. With an argument, some of them are broken.
#include <cstdlib>
#include <functional>
#include <map>
#include <memory>
#include <queue>
#include <vector>

using Job = std::function<long()>;
struct Room;
struct Member {
    std::map<int, Job> handlers;
};
struct Room {
    std::vector<std::shared_ptr<Member>> members;
};

Job in_static_data;
std::vector<Job> kept, cleared;
std::queue<Job> drained;

__attribute__((noinline)) void run_and_forget() {
    long local[512] = {};
    long& first = local[0];
    for (int i = 0; i < 3; ++i) {
        cleared.push_back([&first] { return first; });
        drained.push([&first] { return first + 1; });
    }
    cleared.clear();
    for (; !drained.empty(); drained.pop()) drained.front()();
}

int main(int argc, char**) {
    run_and_forget();
    for (long n = 0; n < 300; ++n) kept.push_back([n, a = n, b = n] { return n + a + b; });  // kept
    for (int round = 0; round < 50; ++round) std::vector<Job>(20, kept[0]).clear();
    in_static_data = [argc] { return long(argc); };  // static
    Job on_stack = [argc] { return argc + 1L; };     // stack
    auto room = std::make_shared<Room>();
    room->members.push_back(std::make_shared<Member>());
    room->members[0]->handlers[0] = [weak = std::weak_ptr<Room>(room)] { return weak.use_count(); };
    if (argc > 1) {
        room->members[0]->handlers[1] = [room] { return long(room->members.size()); };  // cycle
        auto* counter = new long[40];
        kept.push_back([counter] { return *counter; });  // dangling
        delete[] counter;
    }
    if (on_stack()) std::abort();
}
