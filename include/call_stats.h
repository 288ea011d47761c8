/* Running totals for the calls of one function. Compiled for BPF and for the host. */
#pragma once

#include "shadow_stack.h"

/* The square of 4.3 s in nanoseconds already overflows 64 bits, and BPF has no wider type. */
struct wide_sum {
    u64 low;
    u64 high;
};

struct call_stats {
    u64 calls; /* entries */
    u64 total_ns;
    u64 self_ns;
    /* The rest covers only calls that returned. */
    u64 finished;
    u64 sum_ns;
    u64 min_ns;
    u64 max_ns;
    struct wide_sum squares;
};

ALWAYS_INLINE void wide_sum_add(struct wide_sum *sum, u64 low, u64 high)
{
    sum->low += low;
    sum->high += high + (sum->low < low);
}

ALWAYS_INLINE void wide_sum_add_square(struct wide_sum *sum, u64 value)
{
    u64 low = value & 0xffffffff, high = value >> 32, cross = low * high;

    wide_sum_add(sum, low * low, high * high);
    wide_sum_add(sum, cross << 33, cross >> 31);
}

/* For any call that ends, also one that the end of the run cuts short. */
ALWAYS_INLINE void call_stats_add_time(struct call_stats *stats, struct call_time time)
{
    if (!time.recursive)
        stats->total_ns += time.elapsed_ns;
    stats->self_ns += time.self_ns;
}

/* For a call that returned, whose whole length is known. */
ALWAYS_INLINE void call_stats_add_finished(struct call_stats *stats, struct call_time time)
{
    call_stats_add_time(stats, time);
    if (!stats->finished++ || time.elapsed_ns < stats->min_ns)
        stats->min_ns = time.elapsed_ns;
    if (time.elapsed_ns > stats->max_ns)
        stats->max_ns = time.elapsed_ns;
    stats->sum_ns += time.elapsed_ns;
    wide_sum_add_square(&stats->squares, time.elapsed_ns);
}

ALWAYS_INLINE void call_stats_merge(struct call_stats *into, const struct call_stats *from)
{
    if (from->finished && (!into->finished || from->min_ns < into->min_ns))
        into->min_ns = from->min_ns;
    if (from->max_ns > into->max_ns)
        into->max_ns = from->max_ns;
    into->calls += from->calls;
    into->total_ns += from->total_ns;
    into->self_ns += from->self_ns;
    into->finished += from->finished;
    into->sum_ns += from->sum_ns;
    wide_sum_add(&into->squares, from->squares.low, from->squares.high);
}
