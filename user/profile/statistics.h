/* From running totals and a histogram to the figures in a function's row. */
#pragma once

#include "call_stats.h"
#include "histogram.h"
#include "profile/profile.h"

struct bucket_count {
    uint32_t bucket;
    uint64_t count;
};

/* Sorts the array of struct bucket_count, in which a bucket may come more than once. */
void describe_calls(struct function_row *row, const struct call_stats *stats, GArray *buckets);

void append_buckets(GArray *buckets, uint32_t row_number, const struct histogram_row *row);

/* From sorted buckets to a list of struct bucket_row. */
void list_buckets(GPtrArray *list, const GArray *buckets);
