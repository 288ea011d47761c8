/* From running totals and a histogram to the figures in a function's row. */
#pragma once

#include "call_stats.h"
#include "histogram.h"
#include "profile/profile.h"

struct bucket_count {
    uint32_t bucket;
    uint64_t count;
};

void append_buckets(GArray *buckets, uint32_t row_number, const struct histogram_row *row);

/*
 * Sorts the array of struct bucket_count, in which a bucket may come more than once. A histogram
 * that is not whole gives no percentiles.
 */
void describe_durations(struct duration_figures *figures, const struct durations *durations,
                        GArray *buckets, bool is_whole);

/* Exactly. What can't be had from the sums and histograms of both becomes not measured. */
void combine_durations(struct duration_figures *into, struct duration_figures *from);

/* Returns work over span, and appends the struct speedup_row that they allow. */
double parallelism_of(int64_t work_ns, int64_t span_ns, GPtrArray *speedups);
