// C coroutines built on switch: one with static state, one with a heap context, which is used after it was freed.
// expect: unrelated
#include <stdio.h>
#include <stdlib.h>

int next_static(void) {
    static int state, i;
    switch (state) {
    case 0:
        for (i = 0; i < 10; i++) {
            state = 1;  // static yield
            return i;
    case 1:;
        }
    }
    return -1;
}

struct context {
    int state;
    int i;
    const int* step;
};

int next_in(struct context* context) {
    switch (context->state) {
    case 0:
        for (context->i = 0; context->i < 10; context->i += *context->step) {
            context->state = 1;  // first yield
            return context->i;
    case 1:
            context->state = 2;  // second yield
            return -context->i;
    case 2:;
        }
    }
    return *context->step;
}

int main(int argc, char** argv) {
    struct context* volatile live = calloc(1, sizeof *live);
    struct context* volatile freed = calloc(1, sizeof *freed);
    live->step = freed->step = &argc;
    for (int turn = 0; turn < 4; turn++) printf("%d %d\n", next_static(), next_in(live));
    free(freed);
    return next_in(freed) + !argv;
}
