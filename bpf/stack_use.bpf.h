/* How much of a thread's stack was ever touched, for a thread that is about to lose it. */
#pragma once

#include "threads.bpf.h"

#define PAGES_IN_BATCH 64
#define MAX_BATCHES_OF_PAGES 1024
#define SIGNAL_GROUP_EXIT 4

/* Only a page that has been touched can be read without a fault. Returns the lowest, or 0. */
__noinline u64 lowest_page_in_batch(u64 below, u64 bottom)
{
    char byte;

    for (u64 i = 0; i < PAGES_IN_BATCH; i++) {
        u64 page = below - (PAGES_IN_BATCH - i) * PAGE_SIZE;

        if (page >= bottom && read_target(&byte, sizeof(byte), page))
            return page;
    }
    return 0;
}

/* It stops at a whole batch of untouched pages, so that a thread's end stays quick. */
__noinline int measure_stack(struct live_thread *thread)
{
    struct thread_totals *totals = thread ? totals_of_thread(thread->serial) : 0;

    if (!totals || !totals->stack_top)
        return 0;

    const struct task_struct *task = bpf_get_current_task_btf();
    const u64 top = totals->stack_top;
    const u64 bottom =
        thread->stack_bottom ?: top - at_most(totals->stack_limit, task->mm->stack_vm * PAGE_SIZE);
    u64 lowest = (top - totals->max_stack_bytes) / PAGE_SIZE * PAGE_SIZE;

    for (u64 i = 0, lower;
         i < MAX_BATCHES_OF_PAGES && (lower = lowest_page_in_batch(lowest, bottom)); i++)
        lowest = lower;
    if (top - lowest > totals->touched_stack_bytes)
        totals->touched_stack_bytes = top - lowest;
    return 0;
}

/* A thread that ends alone has given its pages back by now, and older kernels have unmapped all. */
ALWAYS_INLINE void measure_stack_at_exit(struct live_thread *thread, const struct task_struct *task)
{
    if (task->signal->flags & SIGNAL_GROUP_EXIT && task->mm && read_word(task->mm->start_stack))
        measure_stack(thread);
}
