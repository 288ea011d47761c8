/* A task from its spawn to its end. */
#pragma once

#include "task_frames.h"

/* Finds the group that the event spawns into, and notes what is wrong with it. */
ALWAYS_INLINE struct group *parent_group(struct task_stack *stack)
{
    struct task_frame *top = &stack->top;
    u64 name = stack->event.group ?: top->children.name ?: new_id(stack);
    bool is_new = !group_named(name, 0) && add_group(stack, name, 0);
    struct group *group = group_named(name, 0);

    if (!group)
        return 0;
    if (is_new) {
        group->reduces = stack->event.reduces;
        group->of_root = top->kind == TASK_CALLER;
        count_open_group(group->region, group->of_root);
    }
    if (!stack->event.group)
        top->children = group->self;
    if (group->region != top->ticket.region) {
        note_gap(group->region, GAP_SHARED_GROUP);
        note_gap(top->ticket.region, GAP_SHARED_GROUP);
    }
    return group;
}

/* A task that belongs to no region whose span could be known. */
SUBROUTINE int spawn_stray(struct task_stack *stack, u64 region, u32 spawner)
{
    if (!stack)
        return 0;

    u64 task = stack->event.task;
    struct ticket *ticket = task ? find_or_add(&tickets, &task, LOST_TASK_TABLE_FULL) : 0;

    if (ticket) {
        *ticket = (struct ticket){.region = region, .depth = 1};
        issue_ticket(ticket, spawner);
    }
    return 0;
}

SUBROUTINE int spawn_child(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;
    const struct task_event *event = &stack->event;
    const struct group *group = parent_group(stack);
    /* Both halves of a split range end in the reduction's next join. */
    bool splits = group && group->reduces && top->ticket.joins[JOIN_PARENT].name == event->group;

    if (splits)
        open_scope(stack, 1);
    end_strand(top);

    struct ticket *ticket = event->task ? copy_ticket(&top->ticket, event->task) : 0;

    if (ticket) {
        ticket->joins[JOIN_PARENT] = ref_to(group);
        if (!splits && !event->inherits_scope)
            ticket->joins[JOIN_SCOPE] = (struct group_ref){0};
        ticket->depth++;
        ticket->is_serial = event->is_serial || ticket->final;
        ticket->final |= event->is_final;
        ticket->continues = false;
        issue_ticket(ticket, stack->tid);
    }
    note_gap(top->ticket.region, event->gap);
    return start_strand(stack);
}

SUBROUTINE int spawn_task(struct task_stack *stack)
{
    if (!stack)
        return 0;

    const struct task_event *event = &stack->event;
    const struct group *group = stack->depth ? 0 : group_named(event->group, 0);

    if (event->is_detached)
        return spawn_stray(stack, unknown_region(stack->scheduler, event->gap), stack->tid);
    if (group) {
        note_gap(group->region, event->gap ?: GAP_SHARED_GROUP);
        return spawn_stray(stack, group->region, stack->tid);
    }
    if (!stack->depth && event->opens_region)
        push_caller(stack);
    if (!stack->depth)
        return spawn_stray(stack, unknown_region(stack->scheduler, GAP_START_UNSEEN), stack->tid);
    if (!event->task || event->task != stack->top.task)
        return spawn_child(stack);

    /* An untied task queues itself for each of its later parts. */
    struct ticket *ticket = copy_ticket(&stack->top.ticket, event->task);

    if (ticket) {
        ticket->continues = true;
        issue_ticket(ticket, stack->tid);
    }
    return note_gap(stack->top.ticket.region, GAP_UNTIED);
}

SUBROUTINE int note_task_start(struct task_stack *stack)
{
    if (!stack)
        return 0;

    const struct ticket *ticket = &stack->top.ticket;
    struct region *region = region_at(ticket->region);
    bool counts = stack->top.kind == TASK_SPAWNED && !ticket->continues && !is_paused();

    if (counts)
        count_task(stack, ticket->spawner);
    if (!region)
        return 0;
    __sync_fetch_and_add(&region->totals.tasks, counts);
    if (counts && ticket->spawner && ticket->spawner != stack->tid)
        __sync_fetch_and_add(&region->totals.migrated_tasks, 1);
    raise_to(&region->totals.max_spawn_depth, ticket->depth);
    raise_to(&region->totals.max_stack_bytes, stack->event.stack_bytes);
    return 0;
}

SUBROUTINE int begin_task(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;
    u64 task = stack->event.task, around = stack->depth ? top->ticket.region : 0;
    const struct ticket *ticket = find_row(&tickets, &task);
    bool interrupts = is_working(stack);

    if (!push_frame(stack, TASK_SPAWNED))
        return 0;
    top->call = stack->event.call;
    top->task = task;
    if (ticket) {
        top->ticket = *ticket;
        top->ticket.is_serial &= interrupts;
        remove_row(&tickets, &task);
    } else if (!around && stack->event.opens_region) {
        become_root(stack);
    } else {
        top->ticket.region = around ?: unknown_region(stack->scheduler, GAP_START_UNSEEN);
        note_gap(around, GAP_INNER_SPAWN);
        hold_region(top->ticket.region);
    }
    finish_push(stack);
    return note_task_start(stack);
}

/* The event's task is the one that the ending task returned, if any. */
SUBROUTINE int end_task(struct task_stack *stack)
{
    if (!stack || !is_working(stack) || stack->top.kind == TASK_CALLER ||
        stack->top.call.sp != stack->event.call.sp)
        return false;
    if (stack->event.task)
        hand_over(stack, stack->event.task);
    end_frame(stack);
    return true;
}
