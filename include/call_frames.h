/*
 * The shadow stack: calls begin and end, and their time goes to their function, their path and
 * their tick. Compiled for BPF, the agent and the unit tests, as task_regions.h describes.
 */
#pragma once

#include "map_layouts.h"

#define FRAMES_IN_BATCH 32

TABLE(frames, struct frame_place, struct frame, 262144);
TABLE(call_stats, struct call_key, struct call_stats, 262144);
TABLE(histograms, struct call_key, struct histogram_row, 262144);
TABLE(call_paths, struct path_key, struct path_totals, 262144);
TABLE(open_ticks, u64, struct tick_log, 16384);

u64 ticks_begun;

/* The includer's. */
ALWAYS_INLINE bool is_paused(void);
ALWAYS_INLINE void count_in_histogram(const void *table, const void *key, u32 bucket);
ALWAYS_INLINE void note_ended_call(const struct call_stack *stack);
SUBROUTINE int keep_tick(u64 stack, u64 elapsed_ns);
SUBROUTINE int is_intact(struct call_stack *stack, u64 position, u64 return_address);

ALWAYS_INLINE struct frame *frame_under_top(const struct call_stack *stack, u64 depth)
{
    struct frame_place place = {stack->id, depth};

    return find_row(&frames, &place);
}

ALWAYS_INLINE struct call_stats *stats_of(u32 thread, u16 function)
{
    struct call_key key = {thread, function, 0};

    return find_or_add(&call_stats, &key, LOST_CALL_TABLE_FULL);
}

/* The verifier walks every turn of a loop, so long ones are made of short ones. */
SUBROUTINE int is_open_in_batch(struct call_stack *stack, u64 first)
{
    for (u64 i = 0; stack && i < FRAMES_IN_BATCH; i++) {
        const struct frame *frame =
            first + i < stack->depth ? frame_under_top(stack, first + i) : 0;

        if (!frame)
            break;
        if (frame->function == stack->top.function)
            return true;
    }
    return false;
}

SUBROUTINE int is_recursive(struct call_stack *stack)
{
    for (u64 first = 1; stack && first < MAX_DEPTH; first += FRAMES_IN_BATCH) {
        u64 depth = stack->depth;

        FORGET_RANGE(depth);
        if (first >= depth)
            break;
        if (is_open_in_batch(stack, first))
            return true;
    }
    return false;
}

/* A fiber's call may end on a thread that never saw its path begin. */
ALWAYS_INLINE struct path_totals *totals_of_path(struct call_stack *stack)
{
    struct path_key key = {stack->top.path, stack->thread};
    struct path_totals *totals = find_or_add(&call_paths, &key, LOST_PATH_TABLE_FULL);

    if (totals && !totals->is_known) {
        totals->parent = stack->top.parent_path;
        totals->function = stack->top.function;
        totals->time.recursive = is_recursive(stack);
        totals->is_known = true;
    }
    return totals;
}

ALWAYS_INLINE struct tick_log *log_of(const struct call_stack *stack)
{
    u64 id = stack->id;

    return find_row(&open_ticks, &id);
}

ALWAYS_INLINE struct tick_call *tick_call_at(struct tick_log *log, u64 slot)
{
    slot--;
    FORGET_RANGE(slot);
    if (!log || slot >= TICK_CALLS)
        return 0;
    FORGET_RANGE(log);
    return &log->calls[slot];
}

/* Returns the top's slot, or 0 if the log is full. */
SUBROUTINE int log_call(struct call_stack *stack, u32 parent_slot)
{
    struct tick_log *log = stack ? log_of(stack) : 0;

    if (!log)
        return 0;
    for (u32 i = 0; i < TICK_CALLS; i++) {
        struct tick_call *call = &log->calls[i];

        if (i == log->count) {
            *call = (struct tick_call){stack->top.path, stack->clock_ns - log->start_ns,
                                       .function = stack->top.function, parent_slot};
            log->count++;
        }
        if (call->path == stack->top.path) {
            call->calls++;
            return (int)i + 1;
        }
    }
    log->is_cut = true;
    return 0;
}

SUBROUTINE int begin_tick(struct call_stack *stack, u32 tid)
{
    if (!stack || log_of(stack) || !stack->top.is_counted)
        return 0;

    u64 id = stack->id;
    struct tick_log *log = find_or_add(&open_ticks, &id, LOST_CALL_TABLE_FULL);

    if (!log)
        return 0;
    log->began_ns = stack->last.wall_ns;
    log->start_ns = stack->clock_ns;
    log->tid = tid;
    __sync_fetch_and_add(&ticks_begun, 1);
    log->count = log->is_cut = 0;
    stack->top.is_tick = true;
    stack->top.tick_slot = log_call(stack, 0);
    return 0;
}

/* Returns whether there is a new top, whose return address the caller is to fill in. */
SUBROUTINE int push_call(struct call_stack *stack, u32 function, u64 position, u32 is_hidden)
{
    if (!stack)
        return false;

    struct frame *top = &stack->top;
    struct frame_place place = {stack->id, stack->depth};
    struct call_stats *stats = is_hidden || is_paused() ? 0 : stats_of(stack->thread, function);

    if (stats)
        stats->calls++;
    if (stack->depth >= MAX_DEPTH) {
        count_loss(LOST_TOO_DEEP, 1);
        return false;
    }
    if (stack->depth) {
        struct frame *saved = find_or_add(&frames, &place, LOST_CALL_TABLE_FULL);

        if (!saved)
            return false;
        *saved = *top;
    } else {
        __builtin_memset(top, 0, sizeof(*top));
    }
    stack->depth++;
    stack->hidden_frames += is_hidden;
    __builtin_memset(&top->time, 0, sizeof(top->time));
    top->function = function;
    if (top->position != position)
        top->called = function;
    top->position = position;
    top->began_ns = stack->last.wall_ns;
    top->is_counted = stats;
    top->is_hidden = is_hidden;
    top->has_command = top->is_tick = top->may_tail_call = top->may_end_unseen = false;
    if (is_hidden)
        return true;
    top->parent_path = top->path;
    top->path = path_into(top->path, function);

    struct path_totals *path = totals_of_path(stack);

    top->time.recursive = path ? path->time.recursive : is_recursive(stack);
    if (path)
        path->calls += top->is_counted;
    if (top->tick_slot)
        top->tick_slot = log_call(stack, top->tick_slot);
    return true;
}

ALWAYS_INLINE void note_depth(struct thread_totals *totals, const struct call_stack *stack)
{
    if (stack->depth - stack->hidden_frames > totals->max_depth && !is_paused())
        totals->max_depth = stack->depth - stack->hidden_frames;
}

SUBROUTINE int count_duration(u32 thread, u32 subject, u64 ns)
{
    struct call_stats *stats = stats_of(thread, subject);
    u32 bucket = histogram_bucket(ns);
    struct call_key key = {thread, subject, bucket / HISTOGRAM_ROW_SIZE};

    if (stats) {
        durations_add(&stats->finished, ns);
        count_in_histogram(&histograms, &key, bucket);
    }
    return 0;
}

SUBROUTINE int count_ended_call(struct call_stack *stack, u32 has_returned)
{
    if (!stack || stack->top.is_hidden || (!stack->top.is_counted && !stack->top.time.elapsed_ns))
        return 0;

    const struct frame *top = &stack->top;
    struct call_stats *stats = stats_of(stack->thread, top->function);
    struct path_totals *path = totals_of_path(stack);
    struct tick_call *logged = top->tick_slot ? tick_call_at(log_of(stack), top->tick_slot) : 0;

    note_ended_call(stack);
    if (path)
        call_time_add(&path->time, &top->time);
    if (logged)
        logged->total_ns += top->time.elapsed_ns;
    if (top->is_tick) {
        count_duration(stack->thread, SUBJECT_TICKS, top->time.elapsed_ns);
        keep_tick(stack->id, top->time.elapsed_ns);
    }
    if (!stats)
        return 0;
    call_stats_add_time(stats, &top->time);
    stats->unwound += top->is_counted && !has_returned;
    return top->is_counted && has_returned
               ? count_duration(stack->thread, top->function, top->time.elapsed_ns)
               : 0;
}

SUBROUTINE int pop_call(struct call_stack *stack, u32 has_returned)
{
    if (!stack || !stack->depth)
        return 0;
    count_ended_call(stack, has_returned);
    if (!has_returned && !stack->top.return_address && !stack->unwinds)
        count_loss(LOST_UNWOUND, 1);

    struct frame_place place = {stack->id, --stack->depth};
    struct frame *caller = place.depth ? find_row(&frames, &place) : 0;

    stack->hidden_frames -= stack->top.is_hidden;
    if (!caller)
        return (int)(stack->depth = 0);
    charge_caller(&caller->time, &stack->top.time, stack->top.is_hidden);
    stack->top = *caller;
    remove_row(&frames, &place);
    return 0;
}

/* Takes back a push, but not the count of the call. */
ALWAYS_INLINE void forget_call(struct call_stack *stack)
{
    stack->top.is_counted = false;
    pop_call(stack, true);
}

/* A new call in the very place of an open one is its tail call, or shows that it is over. */
ALWAYS_INLINE bool is_over(struct call_stack *stack, u64 position, u32 entering)
{
    const struct frame *top = &stack->top;

    if (top->position < position)
        return true;
    if (top->position == position && entering != NO_SUBJECT && top->return_address &&
        (!top->may_tail_call || stack->unwinds || (top->may_end_unseen && entering == top->called)))
        return true;
    return (entering != NO_SUBJECT || top->position != position) &&
           !is_intact(stack, top->position, top->return_address);
}

/* Returns whether there may be more. */
SUBROUTINE int drop_some_calls(struct call_stack *stack, u64 position, u32 entering, u32 keep)
{
    for (u32 i = 0; stack && i < FRAMES_IN_BATCH; i++) {
        if (!stack->depth || (stack->depth <= keep && !is_over(stack, position, entering)))
            return false;
        pop_call(stack, false);
    }
    return true;
}

/* What an exception left of the stack may look whole at the top, but not where it was caught. */
SUBROUTINE u32 first_broken_in_batch(struct call_stack *stack, u64 first)
{
    for (u64 i = 0; stack && i < FRAMES_IN_BATCH; i++) {
        const struct frame *frame =
            first + i < stack->depth ? frame_under_top(stack, first + i) : 0;

        if (!frame || !is_intact(stack, frame->position, frame->return_address))
            return first + i;
    }
    return 0;
}

/*
 * Ends the calls that will never return, as of the stack's last event. So the time since then,
 * which is charged next, goes to the call that went on. Takes the function being entered, if any.
 */
SUBROUTINE int drop_ended_calls(struct call_stack *stack, u64 position, u32 entering)
{
    u32 broken = 0;

    if (!stack)
        return 0;
    for (u64 first = 1; stack->unwinds && !broken && first <= MAX_DEPTH; first += FRAMES_IN_BATCH)
        broken = first_broken_in_batch(stack, first);

    u32 keep = broken && broken < stack->depth ? broken - 1 : MAX_DEPTH;

    for (u32 i = 0;
         i <= MAX_DEPTH / FRAMES_IN_BATCH && drop_some_calls(stack, position, entering, keep); i++)
        continue;
    stack->unwinds = false;
    return 0;
}

/* One return ends a call and all that made tail calls to it, down to one that the kernel catches.
 */
SUBROUTINE int return_some_calls(struct call_stack *stack, u64 position)
{
    for (u32 i = 0; stack && i < FRAMES_IN_BATCH; i++) {
        if (!stack->depth || stack->top.position != position || !stack->top.return_address)
            return false;
        pop_call(stack, true);
    }
    return true;
}

SUBROUTINE int return_calls(struct call_stack *stack, u64 position)
{
    for (u32 i = 0; i < MAX_DEPTH / FRAMES_IN_BATCH && return_some_calls(stack, position); i++)
        continue;
    return 0;
}
