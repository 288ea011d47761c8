/* Histograms, and the figures made from them. */
#include <math.h>
#include <stdlib.h>

#include "histogram.h"
#include "profile/schema.h"
#include "profile/statistics.h"
#include "unit.h"

static void every_value_lies_in_its_bucket(void **state)
{
    for (int i = 0; i < 200000; i++) {
        uint64_t value = i < 1000 ? (uint64_t)i : random_magnitude(64);
        uint32_t bucket = histogram_bucket(value);

        assert_true(bucket < HISTOGRAM_BUCKETS);
        assert_true(value >= histogram_bucket_start(bucket));
        assert_true(value - histogram_bucket_start(bucket) < histogram_bucket_width(bucket));
    }
}

static struct function_row *describe(const uint64_t *values, int count, int lost)
{
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct bucket_count));
    struct function_row *row = record_new(&function_schema);
    struct durations durations = {0};

    for (int i = 0; i < count; i++) {
        struct bucket_count entry = {histogram_bucket(values[i]), 1};

        durations_add(&durations, values[i]);
        if (i >= lost)
            g_array_append_val(buckets, entry);
    }
    describe_durations(&row->finished, &durations, buckets, !lost);
    return row;
}

static int ascending(const void *a, const void *b)
{
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void assert_near(int64_t figure, long double truth, long double tolerance)
{
    if (fabsl(figure - truth) > tolerance)
        fail_msg("%lld is not within %Lf of %Lf", (long long)figure, tolerance, truth);
}

static void figures_agree_with_the_sorted_sample(void **state)
{
    static uint64_t values[1024];

    for (int trial = 0; trial < 500; trial++) {
        int count = 1 + (int)random_magnitude(10);
        /* A large base with a small spread is where a careless variance cancels. */
        uint64_t base = random_magnitude(50);
        int spread = g_random_int_range(1, 45);
        long double mean = 0, variance = 0;

        for (int i = 0; i < count; i++)
            mean += values[i] = base + random_magnitude(spread);
        mean /= count;
        for (int i = 0; i < count; i++)
            variance += (values[i] - mean) * (values[i] - mean) / count;

        struct function_row *row = describe(values, count, 0);

        qsort(values, count, sizeof(values[0]), ascending);

        uint64_t p50 = values[(count + 1) / 2 - 1], p99 = values[(count * 99 + 99) / 100 - 1];

        assert_int_equal(row->finished.min_ns, values[0]);
        assert_int_equal(row->finished.max_ns, values[count - 1]);
        assert_near(row->finished.mean_ns, mean, 0.51L);
        assert_near(row->finished.stddev_ns, sqrtl(variance), 1);
        assert_near(row->finished.p50_ns, p50, p50 * 0.032L);
        assert_near(row->finished.p99_ns, p99, p99 * 0.032L);
        record_free(&function_schema, row);
    }
}

static void an_incomplete_histogram_gives_no_percentiles(void **state)
{
    struct function_row *row = describe((uint64_t[]){10, 20, 30}, 3, 1);

    assert_int_equal(row->finished.mean_ns, 20);
    assert_int_equal(row->finished.p50_ns, NOT_MEASURED);
    assert_int_equal(row->finished.p99_ns, NOT_MEASURED);
    record_free(&function_schema, row);
}

RUN_TESTS(TEST(every_value_lies_in_its_bucket), TEST(figures_agree_with_the_sorted_sample),
          TEST(an_incomplete_histogram_gives_no_percentiles))
