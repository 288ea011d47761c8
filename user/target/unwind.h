/* Walks a copy of a stack by the files' unwind tables, so it needs no frame pointers. */
#pragma once

#include "target/process.h"

#define MAX_NATIVE_FRAMES 1024

/* Taken at a function's entry. */
struct stack_copy {
    uint32_t image;
    uint64_t sp;
    const uint64_t *callee_saved; /* rbx, rbp, r12 to r15 */
    struct code memory;
};

struct unwinder;

struct unwinder *unwinder_new(const struct process *process);
void unwinder_free(struct unwinder *unwinder);

/* Returns how many return addresses it found, innermost first, and whether that is all. */
size_t unwind(struct unwinder *unwinder, const struct stack_copy *copy,
              uint64_t addresses[MAX_NATIVE_FRAMES], bool *whole);
