#include "profile/statistics.h"

#include <math.h>

#include "profile/schema.h"

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket_count *a = left, *b = right;

    return (a->bucket > b->bucket) - (a->bucket < b->bucket);
}

/* By nearest rank. Not measured if the histogram lost any call. */
static int64_t percentile(const struct call_stats *stats, const GArray *buckets, uint64_t percent)
{
    uint64_t rank = (stats->finished * percent + 99) / 100, seen = 0, value = 0;

    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket_count *entry = &g_array_index(buckets, struct bucket_count, i);

        if (seen < rank)
            value =
                histogram_bucket_start(entry->bucket) + histogram_bucket_width(entry->bucket) / 2;
        seen += entry->count;
    }
    if (seen != stats->finished)
        return NOT_MEASURED;
    if (rank == stats->finished)
        return (int64_t)stats->max_ns;
    return (int64_t)(rank == 1 ? stats->min_ns : CLAMP(value, stats->min_ns, stats->max_ns));
}

/* Of the population. In integers until the difference is taken, where floats would cancel. */
static int64_t standard_deviation(const struct call_stats *stats)
{
    unsigned __int128 squares = (unsigned __int128)stats->squares.high << 64 | stats->squares.low;
    unsigned __int128 of_mean = (unsigned __int128)stats->sum_ns * stats->sum_ns / stats->finished;

    return llround(sqrt((double)(squares - of_mean) / (double)stats->finished));
}

void describe_calls(struct function_row *row, const struct call_stats *stats, GArray *buckets)
{
    row->calls = (int64_t)stats->calls;
    row->finished_calls = (int64_t)stats->finished;
    if (stats->finished || row->open_calls > 0) {
        row->total_ns = (int64_t)stats->total_ns;
        row->self_ns = (int64_t)stats->self_ns;
        /* Negative if the outermost call of a recursion was unwound. */
        row->child_ns = MAX(row->total_ns - row->self_ns, NOT_MEASURED);
    }
    if (!stats->finished)
        return;
    g_array_sort(buckets, compare_buckets);
    row->min_ns = (int64_t)stats->min_ns;
    row->max_ns = (int64_t)stats->max_ns;
    row->mean_ns = (int64_t)((stats->sum_ns + stats->finished / 2) / stats->finished);
    row->stddev_ns = standard_deviation(stats);
    row->p50_ns = percentile(stats, buckets, 50);
    row->p99_ns = percentile(stats, buckets, 99);
}

void append_buckets(GArray *buckets, uint32_t row_number, const struct histogram_row *row)
{
    for (uint32_t i = 0; i < HISTOGRAM_ROW_SIZE; i++) {
        struct bucket_count entry = {row_number * HISTOGRAM_ROW_SIZE + i, row->counts[i]};

        if (entry.count)
            g_array_append_val(buckets, entry);
    }
}

void list_buckets(GPtrArray *list, const GArray *buckets)
{
    struct bucket_row *row = NULL;

    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket_count *entry = &g_array_index(buckets, struct bucket_count, i);
        int64_t from_ns = (int64_t)histogram_bucket_start(entry->bucket);

        if (!row || row->from_ns != from_ns) {
            row = record_append(list, &bucket_schema);
            *row = (struct bucket_row){from_ns,
                                       from_ns + (int64_t)histogram_bucket_width(entry->bucket), 0};
        }
        row->count += (int64_t)entry->count;
    }
}
