/* Every probe in a scheduler. Its cookie is the first of the actions at its instruction. */
#pragma once

#include "registers.bpf.h"
#include "tasks.bpf.h"

/* User space fills in a site's rows before it attaches the site. */
struct action actions[MAX_ACTIONS];

ALWAYS_INLINE const struct action *action_at(u32 index)
{
    FORGET_RANGE(index);
    return &actions[index % MAX_ACTIONS];
}

/* Returns whether the action is to be taken. */
__noinline int read_input(struct pt_regs *ctx, struct worker *worker, u32 index)
{
    const struct action *action = action_at(index);

    if (!worker || !condition_holds(action->condition, ctx->flags))
        return false;
    worker->input.action = *action;
    for (u32 i = 0; i < POINT_VALUES; i++)
        worker->input.values[i] = value_at(ctx, action->values[i]);
    return true;
}

SEC("uprobe")
int scheduler_event(struct pt_regs *ctx)
{
    const u32 first = (union cookie){bpf_get_attach_cookie(ctx)}.subject;
    struct live_thread *thread = counting ? current_thread() : 0;
    struct worker *worker = thread ? current_worker(thread, action_at(first)->scheduler) : 0;

    if (!worker)
        return 0;
    start_handler(thread);

    const u64 top = stack_top_of(thread, ctx->sp);

    observe_thread(thread, ctx->sp);
    worker->input.now_ns = thread->handler_start_ns;
    for (u32 i = 0; i < MAX_ACTIONS_AT_SITE; i++) {
        bool applies = read_input(ctx, worker, first + i);

        if (applies && worker->input.action.kind <= STEAL_RETURNED)
            take_steal_action(worker);
        else if (applies)
            take_task_action(worker, work_time(&thread->clocks), top ? top - ctx->sp : 0);
        if (!action_at(first + i)->has_next)
            break;
    }

    const u64 cost_ns = end_handler(thread, trap_cost(action_at(first)->stepped));
    struct worker_totals *totals = trace_tasks ? totals_of_worker(&worker->stack) : 0;

    if (totals && action_at(first)->kind > STEAL_RETURNED && !is_paused())
        totals->probe_ns += cost_ns;
    return 0;
}
