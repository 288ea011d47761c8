/*
 * Work and span, computed as the tasks run. A task's time lengthens its path, a spawn hands the
 * path on, and a wait goes on from the longest path that it waited for.
 *
 * The includer advances the clock, fills in the stack's event, and calls the event's function.
 * This file has the waits, and what is built from them.
 */
#pragma once

#include "task_spawns.h"

#define MAX_UNWOUND_TASKS 1024

/* The includer's. */
ALWAYS_INLINE bool is_still_open(const struct stack_mark *call);

/* With no frame to go on from, the wait only tells that the region is not all seen. */
SUBROUTINE int wait_outside_region(struct task_stack *stack)
{
    if (!stack)
        return 0;

    const struct group *group = group_named(stack->event.group, 0);

    if (group) {
        note_gap(group->region, GAP_SHARED_GROUP);
        close_group(group);
    }
    if (stack->event.wait_for == WAIT_FOR_BARRIER)
        unknown_region(stack->scheduler, GAP_START_UNSEEN);
    return 0;
}

ALWAYS_INLINE struct group_ref claim_group(struct task_frame *top, u64 name)
{
    struct group *group = group_named(name, 0);

    if (!group)
        return ref_to(0);
    /* Unrelated algorithms that were given one context look like one group. */
    if (group->awaited || group->region != top->ticket.region ||
        top->ticket.joins[JOIN_PARENT].name == name) {
        note_gap(group->region, GAP_SHARED_GROUP);
        note_gap(top->ticket.region, GAP_SHARED_GROUP);
    }
    group->awaited = true;
    return group->self;
}

/* One export of a runtime may wait through another, which is still one wait. */
SUBROUTINE int begin_wait(struct task_stack *stack)
{
    if (!stack || !is_working(stack))
        return stack && !stack->depth ? wait_outside_region(stack) : 0;

    struct task_frame *top = &stack->top;

    top->wait_for = stack->event.wait_for;
    top->wait_call = stack->event.call;
    if (top->wait_for == WAIT_FOR_GROUP)
        top->awaited = claim_group(top, stack->event.group);
    else if (top->wait_for == WAIT_FOR_CHILDREN)
        top->awaited = top->children;
    else if (top->wait_for == WAIT_FOR_SCOPE)
        top->awaited = top->ticket.joins[JOIN_SCOPE];
    else if (top->wait_for == WAIT_FOR_BARRIER)
        top->awaited = top->ticket.joins[JOIN_BARRIER];
    else
        top->awaited = ref_to(0);
    report_work(top);
    return arrive(stack);
}

/* Nobody still reads the barrier before this one, since all have arrived here. */
SUBROUTINE int pass_barrier(struct task_stack *stack)
{
    if (!stack || !stack->top.awaited.name)
        return 0;

    struct task_frame *top = &stack->top;
    const u64 team = top->awaited.name, fork = top->fork;
    const u32 epoch = top->awaited.epoch;

    remove_group(team, epoch - 1);
    if (top->wait_for == WAIT_FOR_BARRIER) {
        top->ticket.joins[JOIN_BARRIER] = ref_to(open_group(stack, team, epoch + 1));
        return 0;
    }

    const struct ticket *published = find_row(&tickets, &fork);

    if (published && published->joins[JOIN_BARRIER].name == team)
        remove_row(&tickets, &fork);
    remove_group(team, epoch);
    count_open_group(top->ticket.region, -(top->kind == TASK_CALLER));
    return 0;
}

ALWAYS_INLINE bool has_nothing_to_wait_for(const struct task_stack *stack)
{
    if (!is_working(stack) || stack->top.kind != TASK_CALLER)
        return false;

    const struct region *region = region_at(stack->top.ticket.region);

    return !region || region->open_groups <= 0;
}

SUBROUTINE int resume_from_wait(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;

    join(stack, 0);

    const struct group *group = group_of(&top->awaited);

    if (top->wait_for == WAIT_FOR_BARRIER || top->wait_for == WAIT_FOR_TEAM) {
        pass_barrier(stack);
    } else if (group) {
        if (top->wait_for == WAIT_FOR_SCOPE)
            top->ticket.joins[JOIN_SCOPE] = group->outer;
        close_group(group);
    }
    top->wait_for = WAIT_FOR_NOTHING;
    return has_nothing_to_wait_for(stack) ? end_frame(stack) : start_strand(stack);
}

ALWAYS_INLINE void end_wait(struct task_stack *stack)
{
    if (stack->depth && stack->top.wait_for && stack->top.wait_call.sp == stack->event.call.sp)
        resume_from_wait(stack);
}

ALWAYS_INLINE void make_member_ticket(struct ticket *ticket, const struct task_frame *forker)
{
    *ticket = (struct ticket){forker->ticket.path, forker->ticket.region,
                              .depth = forker->ticket.depth, .drawn = forker->ticket.drawn};
    ticket->joins[JOIN_BARRIER] = forker->awaited;
}

/* The event's task stands for what the team's members will be seen to run. */
SUBROUTINE int fork_team(struct task_stack *stack)
{
    if (stack && !stack->depth)
        push_caller(stack);
    if (!stack || !is_working(stack))
        return 0;

    struct task_frame *top = &stack->top;
    const u64 fork = top->fork = stack->event.task;

    top->wait_for = WAIT_FOR_TEAM;
    top->wait_call = stack->event.call;
    top->awaited = ref_to(open_group(stack, new_id(stack), 0));
    count_open_group(top->ticket.region, top->kind == TASK_CALLER);
    report_work(top);
    end_strand(top);
    if (stack->event.is_serial)
        return 0;

    struct ticket *ticket = find_or_add(&tickets, &fork, LOST_TASK_TABLE_FULL);

    if (ticket && !__sync_val_compare_and_swap(&ticket->region, 0, top->ticket.region)) {
        make_member_ticket(ticket, top);
    } else if (ticket && ticket->region == top->ticket.region) {
        ticket->contested = true;
    } else if (ticket) {
        note_gap(ticket->region, GAP_SHARED_GROUP);
        note_gap(top->ticket.region, GAP_SHARED_GROUP);
    }
    return 0;
}

SUBROUTINE int begin_member(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;
    const u64 fork = stack->event.task;
    struct ticket ticket = {0};

    if (!stack->depth) {
        const struct ticket *published = find_row(&tickets, &fork);

        if (published)
            ticket = *published;
        else
            ticket.region = unknown_region(stack->scheduler, GAP_START_UNSEEN);
    } else if (top->wait_for == WAIT_FOR_TEAM && top->fork == fork) {
        make_member_ticket(&ticket, top);
    } else {
        return 0;
    }

    struct region *region = region_at(ticket.region);

    /* The team that counts is the outermost. */
    if (region && region->key.site && (!stack->depth || top->kind == TASK_CALLER))
        __sync_fetch_and_add(&region->totals.threads, 1);
    if (!push_frame(stack, TASK_MEMBER))
        return 0;
    top->ticket = ticket;
    top->call = stack->event.call;
    note_gap(ticket.region, ticket.contested ? GAP_SHARED_GROUP : GAP_NONE);
    hold_region(ticket.region);
    finish_push(stack);
    return note_task_start(stack);
}

/*
 * The later half of a split range to finish combines both, with no wait. That is known only
 * afterwards, so the time since the join began is moved to behind the other half.
 */
SUBROUTINE int fold_reduction(struct task_stack *stack, u32 has_combined)
{
    if (!stack)
        return 0;

    struct task_frame *top = &stack->top;
    const struct group *scope = group_of(&top->ticket.joins[JOIN_SCOPE]);
    u64 combining_ns =
        has_combined ? SPAN_OF(top->ticket.path) - SPAN_OF(top->path_before_join) : 0;

    if (!scope)
        return note_gap(top->ticket.region, has_combined ? GAP_REDUCTION_CONTEXT : GAP_NONE);
    top->ticket.path -= combining_ns << NODE_BITS;
    top->awaited = scope->self;
    arrive(stack);
    join(stack, 1);
    top->ticket.joins[JOIN_SCOPE] = scope->outer;
    close_group(scope);
    start_strand(stack);
    top->ticket.path += combining_ns << NODE_BITS;
    return 0;
}

/* Ends the top's wait or the top itself, and returns whether there was a top. */
SUBROUTINE int abandon_top(struct task_stack *stack, u32 gap)
{
    if (!stack || !stack->depth)
        return false;
    note_gap(stack->top.ticket.region, gap);
    if (stack->top.wait_for)
        resume_from_wait(stack);
    else
        end_frame(stack);
    return true;
}

/* A call is over once the stack is above it, and a wait also once a new call is in its place. */
SUBROUTINE int is_left_behind(struct task_stack *stack, u64 sp, u32 is_new_call)
{
    if (!stack || !stack->depth || (!stack->top.wait_for && stack->top.kind == TASK_CALLER))
        return false;

    const struct stack_mark *call = stack->top.wait_for ? &stack->top.wait_call : &stack->top.call;

    return call->sp < sp + (is_new_call && stack->top.wait_for) || !is_still_open(call);
}

/* Ends what an exception left open, and a region whose last group another thread waited for. */
ALWAYS_INLINE void drop_unwound_tasks(struct task_stack *stack, u64 sp, bool is_new_call)
{
    for (u32 i = 0; i < MAX_UNWOUND_TASKS && is_left_behind(stack, sp, is_new_call); i++)
        abandon_top(stack, GAP_UNWOUND);
    if (has_nothing_to_wait_for(stack)) {
        stack->top.unreported_ns = 0;
        end_frame(stack);
    }
}

/* The thread goes on with another stack, and this one may come back on any thread. */
ALWAYS_INLINE void suspend_tasks(struct task_stack *stack)
{
    for (u32 i = 0; i < MAX_UNWOUND_TASKS && abandon_top(stack, GAP_SUSPEND); i++)
        continue;
}
