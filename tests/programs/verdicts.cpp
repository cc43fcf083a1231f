// Crashes that are easy to misjudge. The first argument names one; a guilty lambda's line ends with that name.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <functional>
#include <future>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#define CASE __attribute__((noinline)) void

struct Node {
    long key = 1;
    long* value = &key;
    long rest[6] = {};
};
Node* volatile nowhere = nullptr;
volatile long sink;

template <class Signature>
__attribute__((noinline)) void call(const std::function<Signature>& function) { function(); }

CASE large_chunk() {
    auto* block = new Node[40];
    auto after = std::make_unique<Node>();
    std::function<void()> use = [block] { sink = *block[0].value / (block[0].key == 1); };  // large_chunk
    delete[] block;
    call(use);
}

CASE fastbin() {
    std::vector<std::unique_ptr<Node>> nodes;
    for (int i = 0; i < 12; ++i) nodes.push_back(std::make_unique<Node>());
    std::function<void()> use = [last = nodes.back().get()] { sink = *reinterpret_cast<long*>(last->key); };  // fastbin
    nodes.clear();
    call(use);
}

CASE unmapped() {
    std::vector<char> image(4 << 20, 1);
    std::function<void()> use = [row = image.data() + 4096] { sink = row[7]; };  // unmapped
    std::vector<char>().swap(image);
    call(use);
}

CASE other_arena() {
    std::function<void()> use;
    std::promise<void> freed, never;
    std::thread([&] {
        auto node = std::make_unique<Node>();
        use = [raw = node.get()] { sink = *raw->value; };  // other_arena
        node.reset();
        freed.set_value();
        never.get_future().wait();
    }).detach();
    freed.get_future().wait();
    call(use);
}

CASE iterator() {
    std::list<long*> queue{new long(1)};
    std::function<void()> use = [at = queue.begin()] { sink = **std::prev(at); };  // iterator
    queue.clear();
    call(use);
}

CASE double_free() {
    auto* node = new Node;
    std::function<void()> finish = [node] { delete node; };  // double_free
    call(finish);
    call(finish);
}

CASE ended_thread() {
    std::function<void()> use;
    std::thread([&] {
        volatile char deep[2048] = {};
        Node node;
        use = [&node] { sink = *node.value; };  // ended_thread
        node.value = reinterpret_cast<long*>(deep[0] + 0x123456);
    }).join();
    call(use);
}

struct Worker {
    long id = 0;
    Node* node = new Node;
    __attribute__((noinline)) void work() { sink = node->key; }
};

CASE bound_this() {
    auto worker = std::make_unique<Worker>();
    std::function<void()> job = std::bind(&Worker::work, worker.get());  // bound_this
    worker.reset();
    call(job);
}

CASE in_a_task() {
    auto node = std::make_unique<Node>();
    std::packaged_task<void()> task([&held = *node] { sink = *held.value; });  // in_a_task
    node.reset();
    std::thread(std::move(task)).join();
}

CASE reallocated() {
    static std::vector<std::function<void()>> steps;
    Node node;
    steps.push_back([first = &steps, second = &node] {  // reallocated
        for (int i = 0; i < 4; ++i) first->push_back([] {});
        second->key = 2;
    });
    call(steps[0]);
}

CASE assigned_later() {
    std::function<void()> again;
    again = [=] { again(); };  // assigned_later
    call(again);
}

__attribute__((noinline)) std::function<void()> make_countdown() {
    std::function<void()> tick;
    tick = [next = tick] { next(); };  // maker_gone
    return tick;
}
CASE maker_gone() { call(make_countdown()); }

CASE unset_of_the_same_type() {
    std::function<void()> finished;
    std::function<void()> job = [finished] { finished(); };  // unset_of_the_same_type
    call(job);
}

CASE behind_a_handler() {
    std::signal(SIGSEGV, [](int) { std::abort(); });
    std::function<void()> use = [node = static_cast<Node*>(nowhere)] { sink = node->key; };  // behind_a_handler
    call(use);
}

CASE tested_null() {
    std::function<void()> use = [log = static_cast<Node*>(nowhere)] { sink = (log ? log : nowhere)->key; };
    call(use);
}

CASE frees_then_throws() {
    std::function<void()> job = [node = new Node] {
        bool failed = node->rest[3] == 0;
        delete node;
        if (failed) throw std::runtime_error("secret-in-what");
    };
    call(job);
}

struct Base {
    Node* node = nowhere;
    std::function<void()> reader() { return [this] { sink = node->key; }; }
};
struct Derived : virtual Base {
    long own[3] = {};
};
CASE virtual_base() {
    Derived derived;
    call(derived.reader());
}

CASE holds_secrets() {
    char pin[9] = "9pin4321";
    std::string token = std::string("hunter2") + "-and-some-more-to-go-on-the-heap";
    std::function<void()> use = [token, pin, node = static_cast<Node*>(nowhere)] {  // holds_secrets
        sink = node->key + pin[0] + token.size();
    };
    call(use);
}

CASE reused_as_text() {
    auto held = std::make_unique<std::function<void()>>([] { sink = 1; });
    auto* stale = held.get();
    held.reset();
    std::string text(31, 'q');
    call(*stale);
    sink = text.size();
}

CASE cleared_after_dangling() {
    static std::function<void()> once;
    auto node = std::make_unique<Node>();
    once = [raw = node.get()] {  // cleared_after_dangling
        once = nullptr;
        sink = *raw->value;
    };
    node.reset();
    call(once);
}

CASE header_overflowed() {
    auto* text = static_cast<char*>(std::malloc(24));
    void* spare = std::malloc(24);
    auto* use = new std::function<void()>([node = static_cast<Node*>(nowhere)] { sink = node->key; });  // header_overflowed
    std::free(spare);
    for (sink = 0; sink < 26; sink = sink + 1) text[sink] = 'x';
    call(*use);
}

using Number = std::function<long()>;
__attribute__((noinline)) Number divider(long parts) {
    return [&parts] { return 100 / parts; };  // under_an_array
}
__attribute__((noinline)) Number parser() {
    char digits[64] = "80";
    return [text = std::string_view(digits)] { return std::stol(std::string(text)); };  // under_a_buffer
}
template <class Make>
__attribute__((noinline)) Number made_deep(Make make) {
    volatile char pad[200] = {};
    return pad[0] ? Number() : make();
}
template <class T>
__attribute__((noinline)) void call_over(const Number& number, T filling) {
    T buffer[1024];
    for (T& item : buffer) item = filling;
    asm volatile("" : : "r"(buffer) : "memory");
    sink = number();
    sink = buffer[sink];
}
CASE under_an_array() { call_over(made_deep([] { return divider(4); }), 0L); }
CASE under_a_buffer() { call_over(made_deep(parser), '='); }

std::function<void()> scribble;
CASE leave_scribbler() {
    Node node;
    scribble = [&node] { for (long& word : node.rest) word = 1460; };  // wrote_and_returned
}
CASE read_after_scribbler() {
    long* volatile slots[256];
    for (auto& slot : slots) slot = new long;
    scribble();
    for (auto& slot : slots) sink = *slot;
}
CASE wrote_and_returned() {
    made_deep([] { return leave_scribbler(), Number(); });
    read_after_scribbler();
    sink = 0;
}

struct Window {
    long id;
    std::function<void()> on_close;
};
CASE frees_its_owner() {
    static std::unique_ptr<Window> window = std::make_unique<Window>();
    window->on_close = [node = new Node, pad = Node()] {  // frees_its_owner
        window.reset();
        std::memset(new char[72], 0x5a, 72);
        sink = node->key + pad.key;
    };
    call(window->on_close);
}

CASE stale_argument() {
    auto* stale = new Node;
    delete stale;
    auto* live = new Node{3, reinterpret_cast<long*>(0x7123456789)};
    std::function<void(Node*)> use = [live](Node* given) { sink = *given->value + live->key; };
    use(stale);
}

struct Cache {
    std::mutex lock;
    void put() { std::lock_guard<std::mutex> hold(lock); }
};
CASE null_lock() {
    std::function<void()> warm = [cache = std::shared_ptr<Cache>()] { cache->put(); };  // null_lock
    call(warm);
}

CASE releases_its_capture() {
    static std::vector<std::function<void()>> tasks;
    tasks.push_back([node = std::shared_ptr<Node>(new Node)] {  // releases_its_capture
        tasks.clear();
        sink = *node->value;
    });
    call(tasks[0]);
}

CASE live_owner() {
    auto node = std::make_unique<Node>();
    node->value = reinterpret_cast<long*>(0x7123456789);
    std::function<void()> use = [raw = node.get()] { sink = *raw->value; };
    call(use);
}

CASE live_block() {
    std::vector<char> block(1 << 20);
    std::function<void()> use = [out = block.data() + 9000] { std::memcpy(out, nowhere, sink + 64); };
    call(use);
}

__attribute__((noinline)) std::function<void()> bind_first(std::pair<Node, int>& entry) {
    auto& [node, id] = entry;
    return [&node] { sink = *node.value; };
}
CASE structured_binding() {
    std::pair<Node, int> entry;
    entry.first.value = nullptr;
    call(bind_first(entry));
}

CASE advances_a_cursor() {
    auto* node = new Node;
    std::function<void()> put = [node] { *node->value++ = 1; };  // advances_a_cursor
    delete node;
    call(put);
}

CASE null_function_pointer() {
    std::signal(SIGSEGV, [](int number) { std::signal(number, SIG_DFL), std::raise(number); });
    void (*hook)() = nullptr;
    std::function<void()> use = [hook] { hook(); };  // null_function_pointer
    call(use);
}

int main(int, char** argv) {
#define RUN(name) if (!std::strcmp(argv[1], #name)) name()
    RUN(large_chunk); RUN(fastbin); RUN(unmapped); RUN(other_arena); RUN(iterator); RUN(double_free);
    RUN(ended_thread); RUN(bound_this); RUN(in_a_task); RUN(reallocated); RUN(assigned_later); RUN(maker_gone);
    RUN(unset_of_the_same_type); RUN(behind_a_handler); RUN(tested_null); RUN(frees_then_throws);
    RUN(virtual_base); RUN(holds_secrets); RUN(reused_as_text); RUN(cleared_after_dangling);
    RUN(header_overflowed); RUN(under_an_array); RUN(under_a_buffer); RUN(wrote_and_returned);
    RUN(frees_its_owner); RUN(stale_argument); RUN(null_lock); RUN(releases_its_capture); RUN(live_owner);
    RUN(live_block); RUN(structured_binding); RUN(advances_a_cursor); RUN(null_function_pointer);
}
