/* Running totals for the calls of one function. Compiled for BPF and for the host. */
#pragma once

#include "int_types.h"

/* The square of 4.3 s in nanoseconds already overflows 64 bits, and BPF has no wider type. */
struct wide_sum {
    u64 low;
    u64 high;
};

struct durations {
    u64 count;
    u64 sum_ns;
    u64 min_ns;
    u64 max_ns;
    struct wide_sum squares;
};

struct call_time {
    u64 elapsed_ns, cpu_ns;               /* with the calls inside it */
    u64 self_ns, blocked_ns, runnable_ns; /* without them */
    bool recursive;
};

struct call_stats {
    u64 calls;   /* entries */
    u64 unwound; /* those that ended, but were not seen to return */
    struct call_time time;
    struct durations finished;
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

ALWAYS_INLINE void durations_add(struct durations *durations, u64 ns)
{
    if (!durations->count++ || ns < durations->min_ns)
        durations->min_ns = ns;
    if (ns > durations->max_ns)
        durations->max_ns = ns;
    durations->sum_ns += ns;
    wide_sum_add_square(&durations->squares, ns);
}

ALWAYS_INLINE void durations_merge(struct durations *into, const struct durations *from)
{
    if (from->count && (!into->count || from->min_ns < into->min_ns))
        into->min_ns = from->min_ns;
    if (from->max_ns > into->max_ns)
        into->max_ns = from->max_ns;
    into->count += from->count;
    into->sum_ns += from->sum_ns;
    wide_sum_add(&into->squares, from->squares.low, from->squares.high);
}

ALWAYS_INLINE void call_time_add(struct call_time *into, const struct call_time *from)
{
    into->elapsed_ns += from->elapsed_ns;
    into->cpu_ns += from->cpu_ns;
    into->self_ns += from->self_ns;
    into->blocked_ns += from->blocked_ns;
    into->runnable_ns += from->runnable_ns;
}

/* For any call that ends, also one that the end of the run cuts short. */
ALWAYS_INLINE void call_stats_add_time(struct call_stats *stats, const struct call_time *time)
{
    call_time_add(&stats->time, time);
    if (!time->recursive)
        return;
    /* The outermost call of the function holds this one's whole time too. */
    stats->time.recursive = true;
    stats->time.elapsed_ns -= time->elapsed_ns;
    stats->time.cpu_ns -= time->cpu_ns;
}

ALWAYS_INLINE void call_stats_merge(struct call_stats *into, const struct call_stats *from)
{
    into->calls += from->calls;
    into->unwound += from->unwound;
    into->time.recursive |= from->time.recursive;
    call_time_add(&into->time, &from->time);
    durations_merge(&into->finished, &from->finished);
}
