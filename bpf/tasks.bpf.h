/* From what a runtime's probes see to the events of the work and span core. */
#pragma once

#include "notices.bpf.h"
#include "steals.bpf.h"
#include "task_tables.bpf.h"

/* TBB names each algorithm's context, by numbers that its headers and library share. */
#define TBB_CONTEXT_NAME 64
#define TBB_NAME_REDUCE 4
#define TBB_NAME_SCAN 5
#define TBB_NAME_LAST_ALGORITHM 8
#define TBB_NAME_LAST 255
#define TBB_TASK_CONTEXT 16
#define TBB_NODE_REFERENCES 8
#define TBB_PLAIN_NODE_SIZE 32

#define OMP_FINAL 2
#define KMP_DETACHABLE 0x40
#define GOMP_DEPEND 8
#define GOMP_DETACH 0x2000

const volatile bool trace_tasks;

/* After this, a task may end on a thread that did not begin it. */
bool has_suspended;

ALWAYS_INLINE bool is_openmp(u32 scheduler)
{
    return scheduler == SCHEDULER_LIBOMP || scheduler == SCHEDULER_LIBGOMP;
}

ALWAYS_INLINE void describe_tbb_context(struct task_event *event)
{
    u64 name = read_word(event->group + TBB_CONTEXT_NAME);

    event->reduces = name == TBB_NAME_REDUCE;
    if (name == TBB_NAME_SCAN)
        event->gap = GAP_SCAN;
    else if (name > TBB_NAME_LAST_ALGORITHM && name <= TBB_NAME_LAST)
        event->gap = GAP_FLOW_GRAPH;
}

ALWAYS_INLINE void describe_openmp_task(struct worker *worker)
{
    const u32 flags = worker->input.values[1];
    const u32 dependent =
        worker->input.action.dialect == DIALECT_KMP ? KMP_DETACHABLE : GOMP_DEPEND | GOMP_DETACH;

    worker->described = (struct task_event){.gap = flags & dependent ? GAP_DEPEND : GAP_NONE,
                                            .is_serial = !(u8)worker->input.values[2],
                                            .is_final = flags & OMP_FINAL};
}

ALWAYS_INLINE void spawn(struct worker *worker, bool is_serial)
{
    struct task_event *event = &worker->stack.event;

    event->is_serial = is_serial || worker->described.is_serial;
    event->is_final = worker->described.is_final;
    event->gap = event->gap ?: worker->described.gap;
    worker->described = (struct task_event){0};
    if (worker->stack.scheduler == SCHEDULER_TBB)
        describe_tbb_context(event);
    spawn_task(&worker->stack);
}

ALWAYS_INLINE void begin(struct worker *worker)
{
    struct task_stack *stack = &worker->stack;
    const u64 task = stack->event.task;
    const struct ticket *ticket = find_row(&tickets, &task);
    const bool was_stolen = worker->search.victim_is_unknown;

    worker->search.victim_is_unknown = false;
    stack->event.opens_region = false;
    if (stack->scheduler == SCHEDULER_TBB) {
        /* It threw, and is now run again to be cancelled. */
        if (is_working(stack) && stack->top.call.sp == stack->event.call.sp)
            return;

        const struct group *group = ticket ? 0 : group_named(read_word(task + TBB_TASK_CONTEXT), 0);

        /* The runtime queued it without its exports. */
        if (group) {
            note_gap(group->region, GAP_INNER_SPAWN);
            spawn_stray(stack, group->region, 0);
        }
    } else if (stack->scheduler == SCHEDULER_CUSTOM) {
        if (ticket && was_stolen)
            count_victim(worker, ticket->spawner);
        /* A task that was never spawned is a call inside another, or the root of a region. */
        if (!ticket && is_working(stack))
            spawn(worker, true);
        stack->event.opens_region = from_start || (!was_stolen && !stack->unseen_ends);
    }
    begin_task(stack);
}

ALWAYS_INLINE void end(struct worker *worker)
{
    struct task_stack *stack = &worker->stack;

    if (end_task(stack) || from_start || has_suspended || is_openmp(stack->scheduler))
        return;

    struct worker_totals *totals = totals_of_worker(stack);

    unknown_region(stack->scheduler, GAP_START_UNSEEN);
    if (totals)
        totals->unseen_ends = ++stack->unseen_ends;
}

ALWAYS_INLINE u64 fork_key(u64 function, u64 data)
{
    return (function * 0x9e3779b97f4a7c15 ^ data) | 1ULL << 63;
}

/* libomp wraps the function that a program built by GCC gave it, and passes that as an argument. */
ALWAYS_INLINE u64 member_key(const struct worker *worker)
{
    const u64 *values = worker->input.values;

    if (worker->input.action.dialect != DIALECT_KMP)
        return fork_key(values[1], values[2]);

    const u64 first = (u32)values[3] ? read_word(values[2]) : 0;
    const u64 wrapped = fork_key(first, read_word(values[2] + sizeof(u64)));

    return find_row(&tickets, &wrapped) ? wrapped : fork_key(values[1], first);
}

/*
 * A node of TBB's tree of ranges is freed once both halves are done. One that is to combine them
 * is larger than a plain one, and ends in a pointer or in a flag that says so.
 */
ALWAYS_INLINE void free_tbb_object(struct task_stack *stack, u64 object, u64 size)
{
    struct task_frame *top = &stack->top;

    if (!is_working(stack) || object == top->task || (u32)read_word(object + TBB_NODE_REFERENCES))
        return;
    fold_reduction(stack, top->path_before_join && size > TBB_PLAIN_NODE_SIZE &&
                              (u8)read_word(object + size - sizeof(u64)));
}

__noinline int take_task_event(struct worker *worker)
{
    if (!worker)
        return 0;

    struct task_stack *stack = &worker->stack;
    const struct action *action = &worker->input.action;
    const u64 *values = worker->input.values;

    switch (action->kind) {
    case TASK_DESCRIBED:
        describe_openmp_task(worker);
        break;
    case TASK_ENQUEUE:
    case TASK_SPAWN:
        spawn(worker, false);
        break;
    case TASK_BEGIN_INLINE:
        stack->event.task = new_id(stack);
        spawn(worker, action->dialect == DIALECT_SERIAL);
        begin_task(stack);
        break;
    case TASK_BEGIN:
        begin(worker);
        break;
    case TASK_END:
        end(worker);
        break;
    case TASK_WAIT:
        stack->event.group = values[1];
        begin_wait(stack);
        break;
    case TASK_RESUME:
        end_wait(stack);
        break;
    case TASK_OPEN_SCOPE:
        if (is_working(stack))
            open_scope(stack, 0);
        break;
    case TASK_FORK:
        stack->event.task =
            fork_key(values[1], action->dialect != DIALECT_KMP || (u32)values[3] ? values[2] : 0);
        stack->event.is_serial = action->dialect == DIALECT_SERIAL;
        fork_team(stack);
        break;
    case TASK_BEGIN_MEMBER:
        stack->event.task = member_key(worker);
        begin_member(stack);
        break;
    case TASK_FREE:
        free_tbb_object(stack, values[1], values[2]);
        break;
    case TASK_SUSPEND:
        has_suspended = true;
        suspend_tasks(stack);
        break;
    case TASK_GAP:
        note_gap(stack->depth ? stack->top.ticket.region : 0, action->gap);
        break;
    default:
        break;
    }
    return 0;
}

/* Without --tasks, for the runtime that has no steals to show. */
ALWAYS_INLINE void count_migrations(struct worker *worker)
{
    const u64 task = worker->input.values[1];
    const u8 kind = worker->input.action.kind;
    struct ticket *ticket = kind == TASK_SPAWN ? find_or_add(&tickets, &task, LOST_TASK_TABLE_FULL)
                                               : find_row(&tickets, &task);

    if (kind == TASK_SPAWN && ticket)
        ticket->spawner = worker->stack.tid;
    if (kind == TASK_SPAWN)
        return;
    count_task(&worker->stack, ticket ? ticket->spawner : 0);
    remove_row(&tickets, &task);

    const struct worker_totals *totals = totals_of_worker(&worker->stack);

    /* Tasks that come this often are short, so their time is not taken. */
    if (totals)
        meter_hit(SUBJECT_MIGRATIONS, totals->tasks, 0);
}

__noinline int take_task_action(struct worker *worker, u64 work_clock_ns, u64 stack_bytes)
{
    if (!worker)
        return 0;

    struct task_stack *stack = &worker->stack;
    const struct action *action = &worker->input.action;
    const u64 *values = worker->input.values;
    /* TBB's and libgomp's tasks begin at a call that has not pushed its return address yet. */
    bool is_in_call = action->kind != TASK_BEGIN || stack->scheduler == SCHEDULER_CUSTOM;

    worker->search.tried_ns = 0;
    if (!trace_tasks) {
        if (!is_throttled(SUBJECT_MIGRATIONS))
            count_migrations(worker);
        return 0;
    }
    advance_clock(stack, work_clock_ns);
    /* No exception may leave an OpenMP construct. */
    if (!is_openmp(stack->scheduler))
        drop_unwound_tasks(stack, values[0],
                           action->kind != TASK_RESUME && action->kind != TASK_END);
    stack->event = (struct task_event){
        .call = {values[0], is_in_call ? read_word(values[0]) : 0},
        .task = values[1],
        .group = values[2],
        .stack_bytes = stack_bytes,
        .wait_for = action->wait_for,
        .gap = action->gap,
        .opens_region = !is_openmp(stack->scheduler),
        .inherits_scope = is_openmp(stack->scheduler),
        .is_detached = action->kind == TASK_ENQUEUE,
    };
    take_task_event(worker);
    stack->top.path_before_join = action->kind == TASK_MAY_COMBINE ? stack->top.ticket.path : 0;
    stack->lead_ns = SPAN_OF(stack->top.ticket.path) - stack->clock_ns;
    return 0;
}
