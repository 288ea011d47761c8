/* Groups: the longest path that ends in one is where the wait for it goes on. */
#pragma once

#include "task_regions.h"

TABLE(groups, struct group_key, struct group, 65536);

/*
 * The includer's. Runtimes release a waiter from inside the last task, before the probe at that
 * task's end; this gives the longest path of the running tasks that end in a group.
 */
SUBROUTINE u64 longest_straggler(u64 name, u32 epoch, u32 birth);

ALWAYS_INLINE struct group *group_named(u64 name, u32 epoch)
{
    struct group_key key = {name, epoch};

    return name ? find_row(&groups, &key) : 0;
}

ALWAYS_INLINE struct group *group_of(const struct group_ref *ref)
{
    struct group *group = group_named(ref->name, ref->epoch);

    return group && group->self.birth == ref->birth ? group : 0;
}

ALWAYS_INLINE void remove_group(u64 name, u32 epoch)
{
    struct group_key key = {name, epoch};

    if (name)
        remove_row(&groups, &key);
}

/* It is added whole, since the members of a team come to make the same one at once. */
SUBROUTINE int add_group(struct task_stack *stack, u64 name, u32 epoch)
{
    if (!stack)
        return false;

    const struct ticket *ticket = &stack->top.ticket;
    struct group_key key = {name, epoch};
    struct group group = {.self = {name, epoch, (u16)new_id(stack), 0}, .region = ticket->region};

    group.self.node = ticket->drawn ? new_node(ticket->region) : 0;
    if (add_row(&groups, &key, &group))
        return true;
    if (!find_row(&groups, &key))
        count_loss(LOST_TASK_TABLE_FULL, 1);
    return false;
}

ALWAYS_INLINE struct group *open_group(struct task_stack *stack, u64 name, u32 epoch)
{
    if (!group_named(name, epoch))
        add_group(stack, name, epoch);
    return group_named(name, epoch);
}

ALWAYS_INLINE struct group_ref ref_to(const struct group *group)
{
    return group ? group->self : (struct group_ref){0};
}

/* A region lasts until all that its root started has been waited for. */
ALWAYS_INLINE void count_open_group(u64 id, s64 change)
{
    struct region *region = region_at(id);

    if (region)
        __sync_fetch_and_add(&region->open_groups, change);
}

ALWAYS_INLINE void close_group(const struct group *group)
{
    if (group->of_root)
        count_open_group(group->region, -1);
    remove_group(group->self.name, group->self.epoch);
}

/* Counts a ticket's task as to come in each of its groups, or as ended there. */
SUBROUTINE int tell_groups(const struct ticket *ticket, s64 unfinished)
{
    for (u32 i = 0; ticket && i < JOINS; i++) {
        struct group *group = group_of(&ticket->joins[i]);

        if (!group)
            continue;
        if (unfinished <= 0)
            raise_to(&group->path, ticket->path);
        __sync_fetch_and_add(&group->unfinished, unfinished);
    }
    return 0;
}

/* Ends the top's strand in the group that it is to wait for. */
SUBROUTINE int arrive(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct node *strand = end_strand(&stack->top);
    struct group *group = group_of(&stack->top.awaited);

    if (strand)
        strand->joins[0] = stack->top.awaited.node;
    if (group)
        raise_to(&group->path, stack->top.ticket.path);
    return 0;
}

/* Goes on from the awaited group's longest path. The waiter may itself be one of its tasks. */
SUBROUTINE int join(struct task_stack *stack, s64 own_tasks)
{
    struct group *group = stack ? group_of(&stack->top.awaited) : 0;

    if (!group)
        return 0;

    struct ticket *ticket = &stack->top.ticket;
    const struct group_ref *ref = &stack->top.awaited;

    if (*(volatile s64 *)&group->unfinished > own_tasks)
        raise_to(&group->path, longest_straggler(ref->name, ref->epoch, ref->birth));

    u64 longest = *(volatile u64 *)&group->path;
    struct node *node = node_at(ticket->region, ref->node);

    if (longest > ticket->path)
        ticket->path = longest;
    if (node) {
        node->is_join = true;
        ticket->path = extend_path(ticket->path, node, ref->node);
    }
    return 0;
}

/* Makes a new group the top's innermost scope. */
SUBROUTINE int open_scope(struct task_stack *stack, s64 unfinished)
{
    struct group *scope = stack ? open_group(stack, new_id(stack), 0) : 0;

    if (scope) {
        scope->outer = stack->top.ticket.joins[JOIN_SCOPE];
        scope->unfinished = unfinished;
        stack->top.ticket.joins[JOIN_SCOPE] = scope->self;
    }
    return 0;
}
