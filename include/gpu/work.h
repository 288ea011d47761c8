/* Totals of launches and transfers, and the longest of each. */
#pragma once

#include "gpu/objects.h"

TABLE(work_totals, struct work_key, struct work_totals, 262144);
TABLE(shapes, struct shape_key, u64, 16384);
TABLE(longest, struct longest_key, struct longest, 16384);

/* Null in a pause, unless the work is only being captured for later. */
ALWAYS_INLINE struct work_totals *totals_of_work(const struct work_key *key)
{
    struct work_key copy = *key;

    if (is_paused() && !copy.capture)
        return 0;

    return find_or_add(&work_totals, &copy, LOST_WORK_TABLE_FULL);
}

ALWAYS_INLINE struct longest *longest_of(const struct work_key *of_work, u32 source)
{
    struct longest_key key = {of_work->thread, source, of_work->type == WORK_TRANSFER};

    return find_or_add(&longest, &key, LOST_DEVICE_TIME_TABLE_FULL);
}

SUBROUTINE int keep_if_long(const struct work *work, u64 ns, u32 source)
{
    if (!work)
        return 0;

    struct longest *kept = longest_of(&work->key, source);

    if (kept)
        longest_add(kept, work, ns);
    return 0;
}

/* The owner is the thread that has learned of it. Returns the totals, or null. */
ALWAYS_INLINE struct work_totals *count_device_time(struct work *work, u64 ns,
                                                    const enum time_source source, u32 owner)
{
    work->key.thread = owner;

    struct work_totals *totals = totals_of_work(&work->key);

    if (totals) {
        durations_add(&totals->timed[source], ns);
        keep_if_long(work, ns, source);
    }
    return totals;
}

ALWAYS_INLINE bool is_on_a_gpu(const struct work_key *key)
{
    struct gpu_object *device = key->api == API_OPENCL ? known_object(key->device) : 0;

    return key->api == API_HIP || (device && device->not_cpu);
}

/* A program whose sizes never repeat would fill any table, so one that is full is no loss. */
ALWAYS_INLINE void count_shape(const struct work *work)
{
    struct shape_key key = {work->key, work->geometry};
    u64 *count = find_row(&shapes, &key), one = 1;

    if (count)
        ++*count;
    else
        add_row(&shapes, &key, &one);
}

SUBROUTINE int count_launch(const struct work *work, u64 host_ns)
{
    struct work_totals *totals = work ? totals_of_work(&work->key) : 0;

    if (!totals)
        return 0;
    totals->count++;
    totals->host_ns += host_ns;
    if (work->key.type == WORK_HIP_GRAPH)
        return 0;
    count_shape(work);
    if (!is_on_a_gpu(&work->key))
        return 0;

    const struct geometry *sizes = &work->geometry;
    u64 group = (u64)sizes->block[0] * sizes->block[1] * sizes->block[2];
    u64 items = sizes->grid[0] * sizes->grid[1] * sizes->grid[2];

    totals->small += items && items * (work->key.api == API_HIP ? group : 1) < SMALL_LAUNCH_ITEMS;
    totals->odd_groups += group % WAVEFRONT_ITEMS != 0;
    return 0;
}

SUBROUTINE int count_transfer(const struct work *work, u64 host_ns, int in_order)
{
    struct work_totals *totals = work ? totals_of_work(&work->key) : 0;

    if (!totals)
        return 0;
    totals->count++;
    totals->host_ns += host_ns;
    totals->sized += work->sized;
    totals->bytes += work->bytes;
    totals->blocking += work->blocking;
    totals->blocking_in_order += work->blocking && in_order;
    totals->small += work->sized && work->bytes < SMALL_TRANSFER_BYTES;
    totals->pageable += work->pageable && !work->blocking;
    if (work->blocking && !work->key.capture)
        keep_if_long(work, host_ns, SOURCE_HOST);
    return 0;
}
