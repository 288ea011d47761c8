/* The tasks that one thread has open. Only the top one is running. */
#pragma once

#include "task_groups.h"

TABLE(tickets, u64, struct ticket, 262144);
TABLE(task_frames, struct frame_key, struct task_frame, 65536);

/* The includer's. */
SUBROUTINE int count_task(struct task_stack *stack, u32 spawner);
SUBROUTINE int count_task_length(struct task_stack *stack, u64 work_ns);

ALWAYS_INLINE bool is_working(const struct task_stack *stack)
{
    return stack->depth && !stack->top.wait_for;
}

ALWAYS_INLINE void advance_clock(struct task_stack *stack, u64 now_ns)
{
    if (is_working(stack) && (s64)(now_ns - stack->clock_ns) > 0) {
        u64 ns = now_ns - stack->clock_ns;

        stack->top.work_ns += ns;
        stack->top.unreported_ns += ns;
        stack->top.ticket.path += ns << NODE_BITS;
    }
    stack->clock_ns = now_ns;
}

ALWAYS_INLINE void change_version(struct task_stack *stack)
{
    __sync_fetch_and_add(&stack->version, 1);
}

/* Leaves the version odd, for the caller to fill in the new top. */
SUBROUTINE int push_frame(struct task_stack *stack, u32 kind)
{
    if (!stack)
        return false;
    if (stack->depth) {
        struct frame_key key = {stack->thread, stack->scheduler, stack->depth};
        struct task_frame *saved = find_or_add(&task_frames, &key, LOST_TASK_TABLE_FULL);

        if (!saved)
            return false;
        *saved = stack->top;
    }
    change_version(stack);
    stack->depth++;
    __builtin_memset(&stack->top, 0, sizeof(stack->top));
    stack->top.kind = kind;
    return true;
}

ALWAYS_INLINE void finish_push(struct task_stack *stack)
{
    stack->lead_ns = SPAN_OF(stack->top.ticket.path) - stack->clock_ns;
    change_version(stack);
    start_strand(stack);
}

SUBROUTINE int pop_frame(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct frame_key key = {stack->thread, stack->scheduler, stack->depth - 1};
    struct task_frame *saved = key.depth ? find_row(&task_frames, &key) : 0;

    change_version(stack);
    stack->depth = saved ? key.depth : 0;
    if (saved)
        stack->top = *saved;
    stack->lead_ns = SPAN_OF(stack->top.ticket.path) - stack->clock_ns;
    change_version(stack);
    return 0;
}

ALWAYS_INLINE void become_root(struct task_stack *stack)
{
    struct ticket *ticket = &stack->top.ticket;
    struct region *region = region_at(ticket->region = open_region(stack));

    ticket->drawn = region && region->drawn;
    stack->top.is_root = true;
    hold_region(ticket->region);
}

SUBROUTINE int push_caller(struct task_stack *stack)
{
    if (stack && push_frame(stack, TASK_CALLER)) {
        become_root(stack);
        finish_push(stack);
    }
    return 0;
}

ALWAYS_INLINE struct region *report_work(struct task_frame *frame)
{
    struct region *region = region_at(frame->ticket.region);

    if (region)
        __sync_fetch_and_add(&region->totals.work_ns, frame->unreported_ns);
    frame->unreported_ns = 0;
    return region;
}

/* Null if there is no room. A ticket that is still there is of a task that was dropped. */
ALWAYS_INLINE struct ticket *copy_ticket(const struct ticket *from, u64 task)
{
    struct ticket *ticket = find_or_add(&tickets, &task, LOST_TASK_TABLE_FULL);

    if (ticket)
        *ticket = *from;
    return ticket;
}

ALWAYS_INLINE void issue_ticket(struct ticket *ticket, u32 spawner)
{
    ticket->spawner = spawner;
    hold_region(ticket->region);
    tell_groups(ticket, 1);
}

/* The task that the top returns runs in its place, with no spawn. */
SUBROUTINE int hand_over(struct task_stack *stack, u64 task)
{
    struct ticket *ticket = stack ? copy_ticket(&stack->top.ticket, task) : 0;

    if (ticket)
        issue_ticket(ticket, stack->tid);
    return 0;
}

SUBROUTINE int end_frame(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;
    struct node *strand = end_strand(top);
    struct region *region = report_work(top);
    const struct group_ref barrier = top->ticket.joins[JOIN_BARRIER];
    const u64 path = top->ticket.path, id = top->ticket.region;
    const bool is_serial = top->ticket.is_serial, is_member = top->kind == TASK_MEMBER;

    for (u32 i = 0; strand && !is_serial && i < JOINS; i++)
        strand->joins[i] = top->ticket.joins[i].node;
    tell_groups(&top->ticket, is_member ? 0 : -1);
    remove_group(top->children.name, 0);
    if (top->kind == TASK_SPAWNED && !top->ticket.continues)
        count_task_length(stack, top->work_ns);
    if (top->is_root && region)
        end_region(region, path);
    pop_frame(stack);
    release_region(id);
    if (stack->depth && is_member && top->awaited.name == barrier.name)
        top->awaited = barrier;
    if (stack->depth && is_serial) {
        end_strand(top);
        top->ticket.path = path;
        start_strand(stack);
    }
    return 0;
}
