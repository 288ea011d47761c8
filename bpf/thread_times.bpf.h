/* The kernel's own counters for every thread, read at the start, at its exit and at the end. */
#pragma once

#include "clocks.bpf.h"

#define PF_EXITING 4

TABLE(thread_times, struct thread_identity, struct thread_times, 131072);

/* The CPUs that any thread may run on. */
u64 allowed_cpus[CPU_MASK_WORDS];
const volatile u32 cpu_mask_words;

bool has_runnable_time;

ALWAYS_INLINE void note_allowed_cpus(const struct task_struct *task)
{
    const u64 *mask = (const u64 *)BPF_CORE_READ(task, cpus_ptr);

    for (u32 i = 0; i < CPU_MASK_WORDS && i < cpu_mask_words; i++) {
        u64 word = 0;

        bpf_probe_read_kernel(&word, sizeof(word), mask + i);
        __sync_fetch_and_or(&allowed_cpus[i], word);
    }
}

/* A thread that is first seen later than the start began from nothing. */
ALWAYS_INLINE void read_counters(struct task_struct *task, bool at_start)
{
    struct thread_identity identity = {task->start_time, task->pid, 0};
    struct thread_times *times = find_or_add(&thread_times, &identity, LOST_THREAD_TABLE_FULL);

    if (!times || times->ended)
        return;
    times->last = (struct thread_counters){bpf_ktime_get_ns(), task->se.sum_exec_runtime,
                                           runnable_ns(task),  task->nvcsw,
                                           task->nivcsw,       task->se.nr_migrations};
    if (at_start)
        times->first = times->last;
    else if (!times->first.at_ns)
        times->first.at_ns = task->start_time;
    has_runnable_time = bpf_core_field_exists(task->sched_info);
    times->ended = !at_start;
    times->tid = visible_id(task);
    bpf_probe_read_kernel(times->name, sizeof(times->name), task->comm);
    if (!at_start)
        note_allowed_cpus(task);
}

/* User space runs this just before counting starts, and just after it stops. */
SEC("iter/task")
int read_all_counters(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;

    if (task && !(task->flags & PF_EXITING) && is_target(task))
        read_counters(task, !counting_since_ns);
    return 0;
}
