/* What the work and span core needs from the kernel side. */
#pragma once

#include "workers.bpf.h"

#define wall_clock active_clock

#include "work_span.h"

TABLE(task_lengths, struct task_length_key, struct histogram_row, 65536);

ALWAYS_INLINE bool is_still_open(const struct stack_mark *call)
{
    return !call->return_address || read_word(call->sp) == call->return_address;
}

__noinline int count_task(struct task_stack *stack, u32 spawner)
{
    struct worker_totals *totals = stack ? totals_of_worker(stack) : 0;

    if (totals && !is_paused()) {
        totals->tasks++;
        totals->migrated_tasks += spawner && spawner != stack->tid;
    }
    return 0;
}

__noinline int count_task_length(struct task_stack *stack, u64 work_ns)
{
    struct worker_totals *totals = stack ? totals_of_worker(stack) : 0;

    if (!totals || is_paused())
        return 0;

    u32 bucket = histogram_bucket(work_ns);
    struct task_length_key key = {key_of_worker(stack), bucket / HISTOGRAM_ROW_SIZE};

    durations_add(&totals->task_lengths, work_ns);
    count_in_histogram(&task_lengths, &key, bucket);
    return 0;
}

struct straggler_search {
    struct group_ref group;
    u64 longest;
};

static long consider_worker(void *table __attribute__((unused)),
                            const struct worker_key *key __attribute__((unused)),
                            struct worker *worker, struct straggler_search *search)
{
    const struct task_stack *stack = &worker->stack;
    const u32 version = *(volatile u32 *)&stack->version;
    bool ends_in_group = false;

    __asm__ volatile("" ::: "memory");
    for (u32 i = 0; i < JOINS; i++) {
        const struct group_ref *ref = &stack->top.ticket.joins[i];

        ends_in_group |= ref->name == search->group.name && ref->epoch == search->group.epoch &&
                         ref->birth == search->group.birth;
    }
    if (version % 2 || !ends_in_group || !is_working(stack) || stack->top.kind != TASK_SPAWNED ||
        worker->task == bpf_get_current_task())
        return 0;

    const struct live_thread *thread = bpf_map_lookup_elem(&live_threads, &worker->identity);

    if (!thread)
        return 0;

    u64 span_ns = stack->lead_ns + work_clock_of(thread, (struct task_struct *)worker->task);
    u64 path = span_ns << NODE_BITS | NODE_OF(stack->top.ticket.path);

    __asm__ volatile("" ::: "memory");
    /* If it has changed, the task has ended and told the group itself. */
    if (*(volatile u32 *)&stack->version == version && (s64)span_ns > 0 && path > search->longest)
        search->longest = path;
    return 0;
}

__noinline u64 longest_straggler(u64 name, u32 epoch, u32 birth)
{
    struct straggler_search search = {{name, epoch, birth, 0}, 0};

    bpf_for_each_map_elem(&workers, consider_worker, &search, 0);
    return search.longest;
}
