#include "profile/statistics.h"

#include <math.h>

static int compare_buckets(const void *left, const void *right)
{
    const struct bucket_count *a = left, *b = right;

    return (a->bucket > b->bucket) - (a->bucket < b->bucket);
}

/* By nearest rank. While a run goes on, the histogram may be a call ahead of the sums. */
static int64_t percentile(const struct durations *durations, const GArray *buckets,
                          uint64_t percent)
{
    uint64_t rank = (durations->count * percent + 99) / 100, seen = 0, value = 0;

    for (guint i = 0; i < buckets->len && seen < rank; i++) {
        const struct bucket_count *entry = &g_array_index(buckets, struct bucket_count, i);

        value = histogram_bucket_start(entry->bucket) + histogram_bucket_width(entry->bucket) / 2;
        seen += entry->count;
    }
    if (rank == durations->count)
        return (int64_t)durations->max_ns;
    return (int64_t)(rank == 1 ? durations->min_ns
                               : CLAMP(value, durations->min_ns, durations->max_ns));
}

static unsigned __int128 sum_of_squares(const struct durations *durations)
{
    return (unsigned __int128)durations->squares.high << 64 | durations->squares.low;
}

/* Of the population. In integers until the difference is taken, where floats would cancel. */
static int64_t standard_deviation(const struct durations *durations)
{
    unsigned __int128 squares = sum_of_squares(durations);
    unsigned __int128 of_mean =
        (unsigned __int128)durations->sum_ns * durations->sum_ns / durations->count;

    return llround(sqrt((double)(squares - MIN(of_mean, squares)) / (double)durations->count));
}

static char *in_decimal(unsigned __int128 number)
{
    GString *digits = g_string_new(NULL);

    do
        g_string_prepend_c(digits, (char)('0' + number % 10));
    while (number /= 10);
    return g_string_free(digits, false);
}

static GArray *list_buckets(const GArray *buckets)
{
    GArray *pairs = g_array_new(false, false, sizeof(int64_t));

    for (guint i = 0; i < buckets->len; i++) {
        const struct bucket_count *entry = &g_array_index(buckets, struct bucket_count, i);

        if (!i || entry[-1].bucket != entry->bucket)
            g_array_append_vals(pairs,
                                (int64_t[]){(int64_t)histogram_bucket_start(entry->bucket), 0}, 2);
        g_array_index(pairs, int64_t, pairs->len - 1) += (int64_t)entry->count;
    }
    return pairs;
}

void describe_durations(struct duration_figures *figures, const struct durations *durations,
                        GArray *buckets, bool is_whole)
{
    figures->count = (int64_t)durations->count;
    if (!durations->count)
        return;
    figures->sum_ns = (int64_t)durations->sum_ns;
    figures->sum_of_squares = in_decimal(sum_of_squares(durations));
    figures->min_ns = (int64_t)durations->min_ns;
    figures->max_ns = (int64_t)durations->max_ns;
    figures->mean_ns = (int64_t)((durations->sum_ns + durations->count / 2) / durations->count);
    figures->stddev_ns = standard_deviation(durations);
    if (!is_whole)
        return;
    g_array_sort(buckets, compare_buckets);
    figures->histogram = list_buckets(buckets);
    figures->p50_ns = percentile(durations, buckets, 50);
    figures->p90_ns = percentile(durations, buckets, 90);
    figures->p99_ns = percentile(durations, buckets, 99);
}

void append_buckets(GArray *buckets, uint32_t row_number, const struct histogram_row *row)
{
    for (uint32_t i = 0; i < HISTOGRAM_ROW_SIZE; i++) {
        struct bucket_count entry = {row_number * HISTOGRAM_ROW_SIZE + i, row->counts[i]};

        if (entry.count)
            g_array_append_val(buckets, entry);
    }
}
