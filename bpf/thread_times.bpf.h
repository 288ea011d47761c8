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

/* What the next run of the iterator is for. */
volatile u32 reading_kind;

ALWAYS_INLINE void leave_out_pause(struct thread_times *times, const struct thread_counters *now)
{
    u64 *first = (u64 *)&times->first;

    for (u32 i = 0; i < sizeof(*now) / sizeof(u64); i++)
        first[i] += ((const u64 *)now)[i] - ((const u64 *)&times->last)[i];
}

/* A thread that is first seen later than the start began from nothing. */
ALWAYS_INLINE void read_counters(struct task_struct *task, enum reading kind)
{
    struct thread_identity identity = {task->start_time, task->pid, 0};
    struct thread_times *times = find_or_add(&thread_times, &identity, LOST_THREAD_TABLE_FULL);
    const struct thread_counters now = {bpf_ktime_get_ns(), task->se.sum_exec_runtime,
                                        runnable_ns(task),  task->nvcsw,
                                        task->nivcsw,       task->se.nr_migrations};

    if (!times)
        return;
    if (!times->last.at_ns)
        times->first.at_ns = times->last.at_ns = task->start_time;
    if (kind != READ_SO_FAR)
        leave_out_pause(times, &now);
    times->last = now;
    times->tid = visible_id(task);
    bpf_probe_read_kernel(times->name, sizeof(times->name), task->comm);
    has_runnable_time = bpf_core_field_exists(task->sched_info);
    note_allowed_cpus(task);
}

/* So that user space can close the thread's open calls. */
ALWAYS_INLINE void leave_clocks(struct live_thread *thread, const struct task_struct *task)
{
    struct thread_totals *totals = totals_of_thread(thread->serial);

    thread->latest = clocks_of(thread, task);
    if (totals)
        totals->probe_ns = thread->active_probe_ns;
}

SEC("iter/task")
int read_all_counters(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;

    if (!task || task->flags & PF_EXITING || !is_target(task))
        return 0;

    struct live_thread *thread = known_thread(task);

    if (thread)
        leave_clocks(thread, task);
    if (!is_paused() || reading_kind == READ_AT_RESUME)
        read_counters(task, reading_kind);
    return 0;
}
