// Closures and classes whose bytes are worth a look. It aborts; try `closure layout` in main's frame.
// expect: unrelated
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <functional>

struct Empty {};
struct OneChar { char letter; };
struct Virtual { virtual ~Virtual() {} };
struct WithStatic { static int answer() { return 42; } };
struct Left { virtual void left() {} int l = 1; };
struct Right { virtual void right() {} int r = 2; };
struct Both : Left, Right { void right() override {} int b = 3; };
struct Root { virtual void root() {} long top = 4; };
struct Up : virtual Root { int u = 5; };
struct Down : virtual Root { int d = 6; };
struct Diamond : Up, Down { int last = 7; };

template <int Size>
struct Bytes { char bytes[Size]; };

// Prints the compiler's own answer, for comparison.
#define DECLARE(name, ...) auto name = __VA_ARGS__; std::printf(#name " %zu\n", sizeof name)
#define CLOSURE(name, ...) DECLARE(name, [__VA_ARGS__] { return 0; }); name()

#ifdef PACKED
#pragma pack(1)
#endif

int main() {
    int a = 1, b = 2, c = 3;
    std::int64_t x = 4, y = 5, z = 6;
    CLOSURE(nothing);
    CLOSURE(one_int, a);
    CLOSURE(one_long, x);
    CLOSURE(two_ints, a, b);
    CLOSURE(three_ints, a, b, c);
    CLOSURE(int_long, a, x);
    CLOSURE(long_int, x, a);
    CLOSURE(int_long_int, a, x, b);
    CLOSURE(three_longs, x, y, z);
    CLOSURE(one_reference, &a);
    CLOSURE(int_reference, a, &x);
    CLOSURE(three_references, &a, &b, &x);
    CLOSURE(everything, a, b, x, y, &z);
    std::function<bool()> retry;
    CLOSURE(like_self_capture, a, retry);

    DECLARE(sixteen, std::function<int()>([held = Bytes<16>{}] { return held.bytes[0]; }));
    DECLARE(seventeen, std::function<int()>([held = Bytes<17>{}] { return held.bytes[0]; }));
    DECLARE(empty, Empty{});
    DECLARE(one_char, OneChar{'c'});
    DECLARE(with_virtual, Virtual{});
    DECLARE(with_static, WithStatic{});
    DECLARE(both, Both{});
    DECLARE(diamond, Diamond{});
    std::fflush(stdout);
    if (WithStatic::answer()) std::abort();
}
