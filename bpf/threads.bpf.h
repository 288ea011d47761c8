/* The life of the target's threads, and how much of its stack each has used. */
#pragma once

#include "target.bpf.h"

#define RLIMIT_STACK 3
#define THREAD_DESCRIPTOR_WORDS 320
#define MAX_THREAD_DESCRIPTOR_SIZE 16384

TABLE(live_threads, struct thread_identity, struct live_thread, 32768);
TABLE(thread_totals, u32, struct thread_totals, 131072);

u32 threads_seen;
int kernels_target_pid;

ALWAYS_INLINE struct thread_identity identity_of(struct task_struct *task)
{
    return (struct thread_identity){task->start_time, task->pid, image};
}

ALWAYS_INLINE struct live_thread *known_thread(struct task_struct *task)
{
    struct thread_identity identity = identity_of(task);

    return bpf_map_lookup_elem(&live_threads, &identity);
}

/*
 * glibc and musl put a thread's descriptor at the top of its stack block, and keep the block's
 * address and size side by side in it. Where differs by version, so look for the pair that fits.
 */
__noinline u64 find_stack_bottom(u64 descriptor)
{
    for (u64 word = 0; word < THREAD_DESCRIPTOR_WORDS; word++) {
        struct {
            u64 start, size;
        } block;

        if (!read_target(&block, sizeof(block), descriptor + word * sizeof(u64)))
            break;
        if (block.start + block.size - descriptor - 1 < MAX_THREAD_DESCRIPTOR_SIZE &&
            block.start >= PAGE_SIZE && block.start < descriptor && block.size < block.start)
            return block.start;
    }
    return 0;
}

/* No goroutine has an address with the top bit set. */
ALWAYS_INLINE u64 new_stack_id(struct live_thread *thread)
{
    return 1ULL << 63 | (u64)thread->serial << 32 | thread->fibers++;
}

__noinline int adopt_thread(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_identity identity = identity_of(task);

    /* The kernel filters probes by address space, which a vfork child shares. */
    if (!is_target(task))
        return 0;

    struct live_thread *thread = find_or_add(&live_threads, &identity, LOST_THREAD_TABLE_FULL);

    if (!thread)
        return 0;
    thread->serial = __sync_fetch_and_add(&threads_seen, 1);
    kernels_target_pid = task->tgid;
    thread->stack.id = new_stack_id(thread);
    thread->stack_bottom = find_stack_bottom(task->thread.fsbase);
    if (thread->stack_bottom)
        thread->stack_top = task->thread.fsbase;

    struct thread_totals *totals =
        find_or_add(&thread_totals, &thread->serial, LOST_THREAD_TABLE_FULL);

    thread->history.tid = visible_id(task);
    /* A new thread is on HIP's first device. An older one may have chosen another. */
    if (from_start || image || task->start_time > counting_since_ns)
        thread->history.device = 1;
    if (!totals)
        return (int)bpf_map_delete_elem(&live_threads, &identity);
    totals->tid = thread->history.tid;
    if (thread->stack_top) {
        totals->stack_top = thread->stack_top;
        totals->stack_limit = thread->stack_top - thread->stack_bottom;
    } else if (task->pid == task->tgid) {
        totals->stack_top = task->mm->start_stack;
        totals->stack_limit = task->signal->rlim[RLIMIT_STACK].rlim_cur;
    }
    return 0;
}

ALWAYS_INLINE struct live_thread *current_thread(void)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct live_thread *thread = known_thread(task);

    if (thread)
        return thread;
    adopt_thread();
    return known_thread(task);
}

ALWAYS_INLINE struct thread_totals *totals_of_thread(u32 serial)
{
    return bpf_map_lookup_elem(&thread_totals, &serial);
}

/* 0 on a fiber's or a signal handler's stack. */
ALWAYS_INLINE u64 stack_top_of(const struct live_thread *thread, u64 sp)
{
    struct task_struct *task = bpf_get_current_task_btf();
    u64 top = thread->stack_top, bottom = thread->stack_bottom;

    if (!top) {
        top = task->mm->start_stack;
        bottom = top - task->mm->stack_vm * PAGE_SIZE;
    }
    return sp >= bottom && sp < top ? top : 0;
}

/* Notes the thread's name and stack use at a probe, and returns its totals. */
ALWAYS_INLINE struct thread_totals *observe_thread(struct live_thread *thread, u64 sp)
{
    struct thread_totals *totals = totals_of_thread(thread->serial);
    struct task_struct *task = bpf_get_current_task_btf();
    u64 top = stack_top_of(thread, sp);

    if (!totals)
        return 0;
    if (top && top - sp > totals->max_stack_bytes)
        totals->max_stack_bytes = top - sp;
    bpf_probe_read_kernel(totals->name, sizeof(totals->name), task->comm);
    return totals;
}
