// A factorial written four ways, a tail call, and a call that cannot be one. Try `closure tailcalls`.
// expect: exit
#include <cstdio>

#define KEEP __attribute__((noinline))

KEEP long plain(long n) { return n < 2 ? 1 : n * plain(n - 1); }

KEEP long accumulated(long n, long product) { return n < 2 ? product : accumulated(n - 1, product * n); }

KEEP long with_goto(long n) {
    long product = 1;
again:
    if (n < 2) return product;
    product *= n--;
    goto again;
}

KEEP long with_loop(long n) {
    long product = 1;
    for (; n > 1; --n) product *= n;
    return product;
}

KEEP int report(long number) { return std::printf("%ld\n", number) < 0; }
KEEP int report_at(const volatile long* number) { return std::printf("%ld\n", *number) < 0; }

KEEP int ends_in_a_call(long n) { return report(n + 1); }

KEEP int passes_a_local(long n) {
    volatile long local = n + 1;
    return report_at(&local);
}

int main(int argc, char**) {
    long n = argc + 4;
    return ends_in_a_call(plain(n) + accumulated(n, argc)) + passes_a_local(with_goto(n) + with_loop(n));
}
