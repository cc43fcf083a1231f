// Leaves a known word all over the stack, so that what an unconstructed object holds is the same on any compiler.
#pragma once

#include <cstdint>

enum class Leftover { stack_address, noncanonical, zero };

__attribute__((noinline)) inline void leave_on_stack(Leftover kind) {
    volatile std::uintptr_t words[512];
    for (auto& word : words)
        word = kind == Leftover::stack_address ? reinterpret_cast<std::uintptr_t>(&word)
               : kind == Leftover::zero        ? 0
                                               : 0xdeadbeefdeadbeef;
}
