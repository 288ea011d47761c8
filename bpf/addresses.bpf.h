/* Whether an address is the host's or a device's. */
#pragma once

#include "threads.bpf.h"

#define MAX_BLOCKS_IN_RANGE 96

enum side {
    SIDE_UNKNOWN,
    SIDE_DEVICE,
    SIDE_PINNED,
    SIDE_PAGEABLE,
    SIDE_HOST,    /* pinned or pageable */
    SIDE_MANAGED, /* moves between the two */
};

struct block_key {
    u32 prefix_bits;
    u32 image;
    u64 big_endian_address;
};

/* Each allocation, as the aligned power-of-two blocks that make it up. */
struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1048576);
    __type(key, struct block_key);
    __type(value, u32);
} allocated_blocks SEC(".maps");

struct learned_side {
    u32 side;
    u32 epoch;
};

/* What copies with an explicit direction said of addresses that no allocation explains. */
TABLE(learned_sides, struct address_key, struct learned_side, 16384);

/* Moves on when memory of unknown extent is freed, since any learned address may be in it. */
u32 learning_epoch;
bool has_unexplained_device_memory;

ALWAYS_INLINE struct block_key block_key(u64 address, u32 size_log2)
{
    return (struct block_key){32 + 64 - size_log2, image, __builtin_bswap64(address)};
}

/* Marks the largest block that starts the range, and returns its size. */
__noinline u64 mark_block(u64 address, u64 size, u32 side)
{
    u32 by_alignment = significant_bits(address & -address), by_size = significant_bits(size);
    u32 size_log2 = (by_alignment < by_size ? by_alignment : by_size) - 1;
    struct block_key key = block_key(address, size_log2);

    if (side == SIDE_UNKNOWN)
        bpf_map_delete_elem(&allocated_blocks, &key);
    else if (bpf_map_update_elem(&allocated_blocks, &key, &side, BPF_ANY))
        count_loss(LOST_OBJECT_TABLE_FULL, 1);
    return 1ULL << (size_log2 % 64);
}

/* SIDE_UNKNOWN removes the range. */
__noinline int mark_range(u64 address, u64 size, u32 side)
{
    for (u32 i = 0; i < MAX_BLOCKS_IN_RANGE && address && size; i++) {
        u64 marked = mark_block(address, size, side);

        address += marked;
        size -= marked;
    }
    return 0;
}

ALWAYS_INLINE bool is_on_heap_or_stack(u64 address)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct live_thread *thread = known_thread(task);

    return (address >= task->mm->start_brk && address < task->mm->brk) ||
           (thread && stack_top_of(thread, address));
}

/* The caller may know that it is the host's, or a device's. */
__noinline u32 side_of(u64 address, u32 said)
{
    struct block_key block = block_key(address, 0);
    struct address_key key = address_key(address);
    u32 *allocated = bpf_map_lookup_elem(&allocated_blocks, &block);

    if (allocated)
        return *allocated;
    if (said != SIDE_DEVICE &&
        (is_on_heap_or_stack(address) ||
         (from_start && (said == SIDE_HOST || !has_unexplained_device_memory))))
        return SIDE_PAGEABLE;

    struct learned_side *learned = bpf_map_lookup_elem(&learned_sides, &key);
    struct learned_side now = {said, learning_epoch};

    if (said == SIDE_UNKNOWN)
        return learned && learned->epoch == now.epoch ? learned->side : SIDE_UNKNOWN;
    if (learned)
        *learned = now;
    else
        bpf_map_update_elem(&learned_sides, &key, &now, BPF_ANY);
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
