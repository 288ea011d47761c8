/*
 * A short way through the shadow stack, for the commonest call: one that is inside no other, and
 * has none inside it. It leaves in the tables just what push_call() and pop_call() would.
 */
#pragma once

#include "threads.h"

ALWAYS_INLINE bool push_outermost(struct call_stack *stack, const struct call_rows *rows,
                                  u16 function, u64 position)
{
    if (stack->depth || !rows->path || is_paused())
        return false;
    rows->stats->calls++;
    rows->path->calls++;
    stack->depth = 1;
    stack->top = (struct frame){position, .path = path_into(0, function), .function = function,
                                .is_counted = true};
    return true;
}

static __attribute__((noinline)) void find_rows(struct call_stack *stack, struct call_rows *rows,
                                                u32 histogram_row)
{
    const struct call_key key = {stack->thread, stack->top.function, histogram_row};

    rows->stats = stats_of(stack->thread, stack->top.function);
    rows->histograms[histogram_row] = find_row(&histograms, &key);
    rows->path = rows->stats ? totals_of_path(stack) : NULL;
}

/* Takes the call's whole time. Returns false, having changed nothing, if it needs the long way. */
ALWAYS_INLINE bool pop_leaf(struct call_stack *stack, struct call_rows *rows, u64 ns)
{
    const struct call_time time = {ns, ns, .self_ns = ns};
    const u32 bucket = histogram_bucket(ns), row = bucket / HISTOGRAM_ROW_SIZE;

    if (stack->depth != 1 || stack->top.time.elapsed_ns || !stack->top.is_counted ||
        row >= KEPT_HISTOGRAM_ROWS || session.memory->keeps_timeline)
        return false;
    if (!rows->histograms[row] || !rows->path) {
        find_rows(stack, rows, row);
        return false;
    }
    rows->histograms[row]->counts[bucket % HISTOGRAM_ROW_SIZE]++;
    durations_add(&rows->stats->finished, ns);
    call_stats_add_time(rows->stats, &time);
    call_time_add(&rows->path->time, &time);
    stack->depth = 0;
    return true;
}
