/* From running totals and a histogram to the figures in a function's row. */
#pragma once

#include "call_stats.h"
#include "profile/profile.h"

struct bucket_count {
    uint32_t bucket;
    uint64_t count;
};

/* Sorts the array of struct bucket_count, in which a bucket may come more than once. */
void describe_calls(struct function_row *row, const struct call_stats *stats, GArray *buckets);
