// Function objects that were destroyed in heap memory that is still in use. Only `engaged` is still there and broken.
#include <cstdlib>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>

using Job = std::function<int()>;
struct Timer {
    long deadline;
    Job job;
};

std::vector<std::function<bool()>> popped;
struct {
    std::function<float()>*begin, *next, *end;
} ring;

void* volatile kept;
template <class T>
__attribute__((noinline)) T* keep(T* object) {
    kept = object;
    asm volatile("" ::: "memory");
    return object;
}

Job& only_once() {
    static Job job = [] { return 1; };  // static
    return job;
}

int main() {
    const std::function<void()>& extended = [] {};  // extended
    keep(const_cast<std::function<void()>*>(&extended));
    int* number = new int[100];
    keep(new std::optional<Job>([number] { return number[0]; }))->reset();
    keep(new std::optional<Timer>(Timer{1, [number] { return number[1]; }}))->reset();
    *keep(new std::variant<std::monostate, std::function<long()>>([number] { return long(number[2]); })) = {};
    keep(new std::optional<std::function<char()>>([number] { return char(number[3]); }));  // engaged
#ifdef __GLIBCXX__
    auto* text = keep(new std::string);
    delete keep(new std::vector<std::function<short()>>(8, [number] { return short(number[4]); }));
    text->reserve(8 * sizeof(Job) - 1);
#endif
    auto shared = std::make_shared<Timer>(Timer{2, [number] { return number[5]; }});  // expired
    keep(new std::weak_ptr<Timer>(shared));
    shared.reset();

    Timer* borrowed = keep(new Timer);
    borrowed->job = [self = std::shared_ptr<Timer>(borrowed, [](Timer*) {})] { return int(self->deadline); };
    Timer* aliased = keep(new Timer);
    aliased->job = [self = std::shared_ptr<Timer>(std::make_shared<int>(), aliased)] { return int(self->deadline); };

    popped.assign(100, [] { return true; });  // popped
    popped.resize(30);
    auto* slots = new std::function<float()>[8];
    for (int slot = 0; slot < 8; ++slot) slots[slot] = [] { return 1.f; };  // ring
    ring = {slots, slots + 2, slots + 8};
    keep(&ring);
    auto* keyed = keep(new std::unordered_map<int, std::function<int(int)>>);
    keyed->reserve(100);
    for (int key = 0; key < 100; ++key) (*keyed)[key] = [key](int) { return key; };  // keyed
    keep(&only_once());
    delete[] number;
    std::abort();
}
