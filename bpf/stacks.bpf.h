/* With --stacks: copies of the stack, which user space unwinds. */
#pragma once

#include "gpu_platform.bpf.h"

#define FEW_PAGES 3
#define MORE_PAGES 12
#define MOST_PAGES 64
#define WAKE_UP_BYTES (2 << 20)

const volatile bool record_stacks;

/* User space makes it larger when it is used. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, PAGE_SIZE);
} stack_samples SEC(".maps");

ALWAYS_INLINE bool is_worth_a_stack(const struct api_call *call)
{
    return call->role == ROLE_LAUNCH || call->role == ROLE_TRANSFER || call->role == ROLE_WAIT;
}

/* The verifier needs a reservation's size to be a constant. */
ALWAYS_INLINE void copy_stack(const struct entry_registers *registers, u32 function, u64 pages,
                              const u64 room)
{
    struct stack_sample *sample =
        bpf_ringbuf_reserve(&stack_samples, sizeof(*sample) + room * STACK_PAGE_SIZE, 0);
    u64 first_page = registers->sp / STACK_PAGE_SIZE, page = 0;

    if (!sample) {
        count_loss(LOST_STACK_BUFFER_FULL, 1);
        return;
    }
    /* A page at a time: one that was never touched can't be read, and holds nothing. */
    for (; page < room; page++) {
        u64 limit = pages;

        FORGET_RANGE(limit);
        if (page >= limit)
            break;
        read_target((char *)(sample + 1) + page * STACK_PAGE_SIZE, STACK_PAGE_SIZE,
                    (first_page + page) * STACK_PAGE_SIZE);
    }
    *sample = (struct stack_sample){registers->sp, {0}, image, function, page};
    __builtin_memcpy(sample->callee_saved, registers->callee_saved, sizeof(sample->callee_saved));
    /* Waking user space costs the target more than the copy, so let some gather first. */
    bpf_ringbuf_submit(sample, bpf_ringbuf_query(&stack_samples, BPF_RB_AVAIL_DATA) > WAKE_UP_BYTES
                                   ? BPF_RB_FORCE_WAKEUP
                                   : BPF_RB_NO_WAKEUP);
}

/* A top of 0 is unknown. */
__noinline int sample_stack(const struct entry_registers *registers, u32 function, u64 top)
{
    if (!registers)
        return 0;

    u64 pages = top ? top / STACK_PAGE_SIZE - registers->sp / STACK_PAGE_SIZE + 1 : MORE_PAGES;

    if (pages <= FEW_PAGES)
        copy_stack(registers, function, pages, FEW_PAGES);
    else if (pages <= MORE_PAGES)
        copy_stack(registers, function, pages, MORE_PAGES);
    else
        copy_stack(registers, function, pages, MOST_PAGES);
    return 0;
}
