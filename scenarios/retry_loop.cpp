// The other working twin: a plain loop, with no closure at all.
// expect: exit
#include <cstdio>

int main() {
    int times = 3;
    while (times > 0) std::printf("download failed, %d tries left\n", --times);
    std::printf("the counter ends at %d\n", times);
}
