/*
 * Top-level regions, and the drawing of the first from each call site. This file and those that
 * build on it are compiled for BPF and for the unit tests. Each brings its own TABLE, SUBROUTINE,
 * find_row, add_row, find_or_add, remove_row, count_loss, is_paused and wall_clock.
 */
#pragma once

#include "losses.h"
#include "task_layouts.h"

TABLE(regions, u64, struct region, 16384);
TABLE(region_rows, struct region_key, struct region_totals, 65536);
TABLE(drawn_sites, struct region_key, bool, 4096);
TABLE(nodes, struct node_key, struct node, MAX_DRAWN_NODES);

u32 nodes_drawn;

/* No address in the target has the top bit set. */
ALWAYS_INLINE u64 new_id(struct task_stack *stack)
{
    return 1ULL << 63 | (u64)stack->thread << 45 | (u64)stack->scheduler << 42 | ++stack->ids;
}

ALWAYS_INLINE struct region *region_at(u64 id)
{
    return find_row(&regions, &id);
}

SUBROUTINE int note_gap(u64 id, u32 gap)
{
    struct region *region = gap ? region_at(id) : 0;

    if (region)
        __sync_fetch_and_or(&region->gaps, 1U << gap);
    return 0;
}

/* Stands for all the regions of a scheduler that have no caller to belong to. */
SUBROUTINE u64 unknown_region(u32 scheduler, u32 gap)
{
    u64 id = gap << 8 | scheduler;
    struct region *region = find_or_add(&regions, &id, LOST_TASK_TABLE_FULL);

    if (region) {
        region->key.scheduler = scheduler;
        __sync_fetch_and_or(&region->gaps, 1U << gap);
    }
    return id;
}

SUBROUTINE u64 open_region(struct task_stack *stack)
{
    if (!stack)
        return 0;

    u64 id = new_id(stack);
    struct region *region = find_or_add(&regions, &id, LOST_TASK_TABLE_FULL);
    struct region_key key = {stack->event.call.return_address, stack->image,
                             .scheduler = stack->scheduler};
    bool drawn = true;

    if (!region)
        return id;
    region->drawn = !is_paused() && nodes_drawn < MAX_DRAWN_NODES / 2 &&
                    !find_row(&drawn_sites, &key) && add_row(&drawn_sites, &key, &drawn);
    key.thread = stack->thread;
    key.unseen_ends = stack->unseen_ends;
    region->key = key;
    region->totals.regions = !is_paused();
    region->start_ns = wall_clock();
    return id;
}

ALWAYS_INLINE void hold_region(u64 id)
{
    struct region *region = region_at(id);

    if (region)
        __sync_fetch_and_add(&region->references, 1);
}

ALWAYS_INLINE void end_region(struct region *region, u64 path)
{
    region->path = path;
    region->totals.wall_ns = wall_clock() - region->start_ns;
    region->totals.span_ns = SPAN_OF(path);
    region->totals.team_ns = SPAN_OF(path) * region->totals.threads;
    if (region->totals.wall_ns > SPAN_OF(~0ULL))
        __sync_fetch_and_or(&region->gaps, 1U << GAP_TOO_LONG);
    region->ended = true;
}

/* A task may end after the wait for it has, so whoever comes last adds the region to its row. */
SUBROUTINE int release_region(u64 id)
{
    struct region *region = region_at(id);

    if (!region || __sync_fetch_and_add(&region->references, -1) != 1 || !region->ended ||
        region->drawn)
        return 0;

    struct region_key key = region_row(region);
    struct region_totals *row = find_or_add(&region_rows, &key, LOST_TASK_TABLE_FULL);

    if (row)
        region_totals_add(row, &region->totals);
    remove_row(&regions, &id);
    return 0;
}

ALWAYS_INLINE struct node *node_at(u64 region, u64 number)
{
    struct node_key key = {region, number};

    return number ? find_row(&nodes, &key) : 0;
}

/* 0 once the drawing is full. */
SUBROUTINE u32 new_node(u64 id)
{
    struct region *region = region_at(id);

    if (!region || region->nodes >= MAX_NODES)
        return 0;

    struct node_key key = {id, __sync_fetch_and_add(&region->nodes, 1) + 1};
    struct node empty = {0};

    __sync_fetch_and_add(&nodes_drawn, 1);
    return key.node < MAX_NODES && add_row(&nodes, &key, &empty) ? key.node : 0;
}

/* Puts a node at the end of a path. */
ALWAYS_INLINE u64 extend_path(u64 path, struct node *node, u16 number)
{
    node->previous = NODE_OF(path);
    node->start_ns = node->end_ns = SPAN_OF(path);
    return path - NODE_OF(path) + number;
}

SUBROUTINE int start_strand(struct task_stack *stack)
{
    if (!stack)
        return 0;

    struct ticket *ticket = &stack->top.ticket;
    u16 number = ticket->drawn ? new_node(ticket->region) : 0;
    struct node *node = node_at(ticket->region, number);

    stack->top.strand = number;
    if (node) {
        node->tid = stack->tid;
        ticket->path = extend_path(ticket->path, node, number);
    }
    return 0;
}

/* Returns its node, if it is drawn. */
ALWAYS_INLINE struct node *end_strand(struct task_frame *frame)
{
    struct node *node = node_at(frame->ticket.region, frame->strand);

    frame->strand = 0;
    if (node)
        node->end_ns = SPAN_OF(frame->ticket.path);
    return node;
}
