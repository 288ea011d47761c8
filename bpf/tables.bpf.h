/* How the other files declare, fill and account for their tables. */
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "map_layouts.h"

/*
 * Not preallocated, so that memory follows what the target does. Linux 6.1 takes no key or value
 * through a global function's pointer argument, so those are first copied to the stack.
 */
#define TABLE(name, key_type, value_type, capacity)                                                \
    struct {                                                                                       \
        __uint(type, BPF_MAP_TYPE_HASH);                                                           \
        __uint(map_flags, BPF_F_NO_PREALLOC);                                                      \
        __uint(max_entries, capacity);                                                             \
        __type(key, key_type);                                                                     \
        __type(value, value_type);                                                                 \
    } name SEC(".maps")

/* Set once every probe is live, and cleared first at the end, so all figures cover one span. */
volatile bool counting;
volatile u64 counting_since_ns;

/* See without_pauses(). */
volatile u64 pause_state;

u64 lost[LOSS_CAUSES];

/* For the accounting cores in include/. */
#define SUBROUTINE __noinline
#define LOCAL_SUBROUTINE static __noinline
#define find_row bpf_map_lookup_elem
#define remove_row bpf_map_delete_elem

ALWAYS_INLINE bool add_row(void *table, const void *key, const void *value)
{
    return bpf_map_update_elem(table, key, value, BPF_NOEXIST) == 0;
}

ALWAYS_INLINE bool set_row(void *table, const void *key, const void *value)
{
    return bpf_map_update_elem(table, key, value, BPF_ANY) == 0;
}

/* The largest value of any table; it is too big for the BPF stack. */
static struct tick_log zeroes;
_Static_assert(sizeof(zeroes) >= sizeof(struct live_thread), "a value is larger");

ALWAYS_INLINE bool is_paused(void)
{
    return pause_state % 2;
}

/* Wall time without the pauses. */
ALWAYS_INLINE u64 active_time(u64 ns)
{
    return without_pauses(ns, pause_state);
}

ALWAYS_INLINE u64 active_clock(void)
{
    return active_time(bpf_ktime_get_ns());
}

ALWAYS_INLINE void count_loss(enum loss cause, u64 count)
{
    __sync_fetch_and_add(&lost[cause], count);
}

ALWAYS_INLINE void *find_or_add(void *table, const void *key, enum loss if_full)
{
    void *value = bpf_map_lookup_elem(table, key);

    if (value)
        return value;
    bpf_map_update_elem(table, key, &zeroes, BPF_NOEXIST);
    value = bpf_map_lookup_elem(table, key);
    if (!value)
        count_loss(if_full, 1);
    return value;
}

/* Takes the key of the bucket's row. */
ALWAYS_INLINE void count_in_histogram(const void *table, const void *key, u32 bucket)
{
    struct histogram_row *row = find_or_add((void *)table, key, LOST_HISTOGRAM_FULL);

    if (row)
        row->counts[bucket % HISTOGRAM_ROW_SIZE]++;
}
