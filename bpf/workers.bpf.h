/* A thread in its part as one scheduler's worker. */
#pragma once

#include "clocks.bpf.h"

/* What the action being taken was given. */
struct action_input {
    struct action action;
    u64 values[POINT_VALUES];
    u64 now_ns; /* without the waits for a CPU */
};

struct search {
    u64 tried_ns; /* 0 unless the last thing that the worker did was an attempt */
    u64 tried_sp;
    u64 sleeps;
    u64 victims[VICTIM_CANDIDATES];
    u64 route_start; /* of the last aim, as are the next two */
    struct victim_route route;
    struct owner_rule owner;
    u8 likely_candidate;
    bool is_polling;        /* its own queue, through the steal function */
    bool victim_is_unknown; /* of the last steal */
};

struct worker {
    struct thread_identity identity;
    u64 task; /* the kernel's */
    struct action_input input;
    struct search search;
    struct task_event described; /* by the call that creates the next task */
    struct task_stack stack;
};

TABLE(workers, struct worker_key, struct worker, 4096);
TABLE(worker_totals, struct worker_key, struct worker_totals, 65536);

ALWAYS_INLINE struct worker_key key_of_worker(const struct task_stack *stack)
{
    return (struct worker_key){stack->thread, stack->scheduler};
}

ALWAYS_INLINE struct worker_totals *totals_of_worker(const struct task_stack *stack)
{
    struct worker_key key = key_of_worker(stack);

    return find_or_add(&worker_totals, &key, LOST_THREAD_TABLE_FULL);
}

ALWAYS_INLINE struct worker *current_worker(const struct live_thread *thread, u32 scheduler)
{
    struct worker_key key = {thread->serial, scheduler};
    struct worker *worker = find_or_add(&workers, &key, LOST_THREAD_TABLE_FULL);
    struct task_struct *task = bpf_get_current_task_btf();

    if (worker && !worker->task) {
        worker->identity = identity_of(task);
        worker->task = (u64)task;
        worker->stack.thread = thread->serial;
        worker->stack.tid = thread->history.tid;
        worker->stack.image = image;
        worker->stack.scheduler = scheduler;
        totals_of_worker(&worker->stack);
    }
    return worker;
}

ALWAYS_INLINE void forget_workers(u32 serial)
{
    for (u32 scheduler = 0; scheduler < SCHEDULERS; scheduler++)
        bpf_map_delete_elem(&workers, &(struct worker_key){serial, scheduler});
}
