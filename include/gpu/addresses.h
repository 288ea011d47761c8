/* Whether an address is the host's or a device's. */
#pragma once

#include "gpu/platform.h"

#define MAX_BLOCKS_IN_RANGE 96

enum side {
    SIDE_UNKNOWN,
    SIDE_DEVICE,
    SIDE_PINNED,
    SIDE_PAGEABLE,
    SIDE_HOST,    /* pinned or pageable */
    SIDE_MANAGED, /* moves between the two */
};

struct learned_side {
    u32 side;
    u32 epoch;
};

/* What copies with an explicit direction said of addresses that no allocation explains. */
TABLE(learned_sides, struct address_key, struct learned_side, 16384);

/* Marks the largest block that starts the range, and returns its size. */
SUBROUTINE u64 mark_block(u64 address, u64 size, u32 side)
{
    u32 by_alignment = significant_bits(address & -address), by_size = significant_bits(size);
    u32 size_log2 = (by_alignment < by_size ? by_alignment : by_size) - 1;
    struct block_key key = block_key(address, size_log2, image);

    if (side == SIDE_UNKNOWN)
        remove_row(&allocated_blocks, &key);
    else if (!set_row(&allocated_blocks, &key, &side))
        count_loss(LOST_OBJECT_TABLE_FULL, 1);
    return 1ULL << (size_log2 % 64);
}

/* SIDE_UNKNOWN removes the range. */
SUBROUTINE int mark_range(u64 address, u64 size, u32 side)
{
    for (u32 i = 0; i < MAX_BLOCKS_IN_RANGE && address && size; i++) {
        u64 marked = mark_block(address, size, side);

        address += marked;
        size -= marked;
    }
    return 0;
}

/* The caller may know that it is the host's, or a device's. */
SUBROUTINE u32 side_of(u64 address, u32 said)
{

    struct address_key key = address_key(address);
    const u32 *allocated = side_of_block_holding(address);

    if (allocated)
        return *allocated;
    if (said != SIDE_DEVICE &&
        (is_on_heap_or_stack(address) ||
         (from_start && (said == SIDE_HOST || !gpu.has_unexplained_device_memory))))
        return SIDE_PAGEABLE;

    struct learned_side *learned = find_row(&learned_sides, &key);
    struct learned_side now = {said, gpu.learning_epoch};

    if (said == SIDE_UNKNOWN)
        return learned && learned->epoch == now.epoch ? learned->side : SIDE_UNKNOWN;
    if (learned)
        *learned = now;
    else
        set_row(&learned_sides, &key, &now);
    return said;
}

ALWAYS_INLINE u32 kind_between(u32 source, u32 destination)
{
    if (source == SIDE_UNKNOWN || destination == SIDE_UNKNOWN || source == SIDE_MANAGED ||
        destination == SIDE_MANAGED)
        return TRANSFER_UNKNOWN;
    if ((source == SIDE_DEVICE) == (destination == SIDE_DEVICE))
        return TRANSFER_COPY;
    return source == SIDE_DEVICE ? TRANSFER_READ : TRANSFER_WRITE;
}
