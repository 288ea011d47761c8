#include "profile/statistics.h"

#include <math.h>

#include "profile/schema.h"

#define MOST_CORES 1024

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
        g_array_index(pairs, uint64_t, pairs->len - 1) += entry->count;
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

static bool add_decimal(unsigned __int128 *sum, const char *digits)
{
    unsigned __int128 number = 0;

    if (!digits || !*digits)
        return false;
    for (; *digits; digits++)
        if (!g_ascii_isdigit(*digits) || __builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *digits - '0', &number))
            return false;
    return !__builtin_add_overflow(*sum, number, sum);
}

/* Returns whether the histogram holds every duration. */
static bool add_histogram(GArray *buckets, const struct duration_figures *figures)
{
    int64_t count = 0;

    for (guint i = 0; figures->histogram && i < figures->histogram->len; i += 2) {
        const int64_t *pair = &g_array_index(figures->histogram, int64_t, i);
        struct bucket_count entry = {histogram_bucket(pair[0]), pair[1]};

        g_array_append_val(buckets, entry);
        count = add_figures(count, pair[1]);
    }
    return count >= figures->count;
}

void combine_durations(struct duration_figures *into, struct duration_figures *from)
{
    const struct duration_figures a = *into, b = *from;

    if (!a.count) {
        *into = b;
        *from = a;
    }
    if (!a.count || !b.count)
        return;

    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct bucket_count));
    const int64_t sum_ns = add_figures(a.sum_ns, b.sum_ns), none = NOT_MEASURED;
    unsigned __int128 squares = 0;

    *into = (struct duration_figures){add_figures(a.count, b.count),
                                      none,
                                      MIN(a.min_ns, b.min_ns),
                                      MIN(a.max_ns, b.max_ns) < 0 ? none : MAX(a.max_ns, b.max_ns),
                                      none,
                                      none,
                                      none,
                                      none,
                                      none,
                                      NULL,
                                      NULL};
    if (into->count > 0 && sum_ns >= 0 && into->min_ns >= 0 && into->max_ns >= 0 &&
        add_decimal(&squares, a.sum_of_squares) && add_decimal(&squares, b.sum_of_squares))
        describe_durations(into,
                           &(struct durations){into->count,
                                               sum_ns,
                                               into->min_ns,
                                               into->max_ns,
                                               {(u64)squares, (u64)(squares >> 64)}},
                           buckets, add_histogram(buckets, &a) && add_histogram(buckets, &b));
    g_free(a.sum_of_squares);
    if (a.histogram)
        g_array_unref(a.histogram);
}

/* No schedule beats the first bound, and any that leaves no core idle beside a task reaches the
 * second. */
double parallelism_of(int64_t work_ns, int64_t span_ns, GPtrArray *speedups)
{
    if (work_ns <= 0 || span_ns <= 0)
        return NOT_MEASURED;

    double work = (double)work_ns, span = (double)MIN(span_ns, work_ns);

    for (int cores = 2; cores <= MOST_CORES; cores *= 2)
        *(struct speedup_row *)record_append(speedups, &speedup_schema) =
            (struct speedup_row){cores, .at_most = ratio_of(MIN(cores, work / span)),
                                 .at_least = ratio_of(work / ((work - span) / cores + span))};
    return ratio_of(work / span);
}
