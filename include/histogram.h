/*
 * Log-linear histogram of durations: 16 buckets to each power of two. A bucket is at most 1/16
 * as wide as its values, so its middle is within 3.2% of any of them. Rows are stored sparsely.
 */
#pragma once

#include "int_types.h"

#define HISTOGRAM_ROW_BITS 4
#define HISTOGRAM_ROW_SIZE (1U << HISTOGRAM_ROW_BITS)
#define HISTOGRAM_BUCKETS ((65 - HISTOGRAM_ROW_BITS) * HISTOGRAM_ROW_SIZE)

struct histogram_row {
    u64 counts[HISTOGRAM_ROW_SIZE];
};

/* Of a value other than 0. BPF has no count-leading-zeros, and branches would multiply the
 * verifier's paths. */
ALWAYS_INLINE u32 significant_bits(u64 value)
{
#ifdef __bpf__
    for (u32 shift = 1; shift < 64; shift *= 2)
        value |= value >> shift;
    return __builtin_popcountll(value);
#else
    return 64 - __builtin_clzll(value);
#endif
}

ALWAYS_INLINE u32 histogram_bucket(u64 ns)
{
    u32 shift = significant_bits(ns | HISTOGRAM_ROW_SIZE) - HISTOGRAM_ROW_BITS - 1;

    return shift * HISTOGRAM_ROW_SIZE + (u32)(ns >> shift);
}

ALWAYS_INLINE u64 histogram_bucket_width(u32 bucket)
{
    u32 row = bucket / HISTOGRAM_ROW_SIZE;

    return row ? 1ULL << (row - 1) : 1;
}

ALWAYS_INLINE u64 histogram_bucket_start(u32 bucket)
{
    if (bucket < HISTOGRAM_ROW_SIZE)
        return bucket;
    return (HISTOGRAM_ROW_SIZE + bucket % HISTOGRAM_ROW_SIZE) * histogram_bucket_width(bucket);
}
