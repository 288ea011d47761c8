#include "profile/merge.h"
#include "profile/processes.h"
#include "profile/statistics.h"
#include "report/files.h"
#include "sample_profile.h"

#define MERGED(...) merged((struct profile *[]){__VA_ARGS__, NULL})

static struct profile *merged(struct profile *const *profiles)
{
    struct merge *merge = merge_new();

    for (; *profiles; profiles++)
        assert_true(merge_add(merge, *profiles, NULL));
    return merge_finish(merge);
}

/* As the collector would make it. */
static struct profile *profile_of_calls(const uint64_t *lengths, int count)
{
    struct profile *profile = profile_with("'functions': [{'name': 'f'}]");
    struct function_row *row = profile->functions->pdata[0];
    g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct bucket_count));
    struct durations durations = {0};

    for (int i = 0; i < count; i++) {
        durations_add(&durations, lengths[i]);
        g_array_append_vals(buckets, &(struct bucket_count){histogram_bucket(lengths[i]), 1}, 1);
    }
    row->calls = count;
    describe_durations(&row->finished, &durations, buckets, true);
    return profile;
}

static void calls_that_are_split_up_merge_into_what_one_run_would_give(void **state)
{
    for (int trial = 0; trial < 200; trial++) {
        uint64_t lengths[300];
        int first = (int)random_magnitude(7), second = (int)random_magnitude(7),
            third = (int)random_magnitude(5);

        for (size_t i = 0; i < G_N_ELEMENTS(lengths); i++)
            lengths[i] = random_magnitude(50);

        g_autoptr(Profile) whole = profile_of_calls(lengths, first + second + third);
        g_autoptr(Profile) sum = MERGED(profile_of_calls(lengths, first),
                                        MERGED(profile_of_calls(lengths + first, second),
                                               profile_of_calls(lengths + first + second, third)));
        g_autofree char *expected = render(&json_format, whole),
                        *actual = render(&json_format, sum);

        assert_int_equal(sum->processes->len, 3);
        assert_string_equal(strstr(actual, "\n \"functions\""),
                            strstr(expected, "\n \"functions\""));
    }
}

static void what_an_early_profile_lacks_is_not_measured(void **state)
{
    struct profile *first = profile_read("tests/fixtures/version-1.json", NULL);
    struct profile *second = profile_read("tests/fixtures/version-1.json", NULL);
    const struct function_row alone = *(struct function_row *)first->functions->pdata[0];

    second->pid++;

    g_autoptr(Profile) sum = MERGED(first, second);
    const struct function_row *row = sum->functions->pdata[0];

    assert_int_equal(row->calls, 2 * alone.calls);
    assert_int_equal(row->time.total_ns, 2 * alone.time.total_ns);
    assert_int_equal(row->finished.max_ns, alone.finished.max_ns);
    assert_int_equal(row->finished.stddev_ns, NOT_MEASURED);
    assert_int_equal(row->finished.p99_ns, NOT_MEASURED);
}

static void a_rank_without_device_times_makes_the_sum_partial(void **state)
{
    g_autoptr(Profile) sum = MERGED(
        profile_with(
            "'kernels': [{'name': 'k', 'api': 'hip', 'launches': 3, 'timed_launches': 0}]"),
        profile_with("'kernels': [{'name': 'k', 'api': 'hip', 'launches': 5, 'timed_launches': 5,"
                     "'device_ns': 70, 'device_min_ns': 11, 'device_time_source': 'agent'}]"));
    const struct kernel_row *row = sum->kernels->pdata[0];

    assert_int_equal(row->launches, 8);
    assert_int_equal(row->device_ns, 70);
    assert_int_equal(row->device_min_ns, 11);
    assert_int_equal(whole_kernel_time(row), NOT_MEASURED);
}

static void ranges_merge_by_path_and_schedulers_by_runtime(void **state)
{
#define RANGE(name, depth) "{'name': '" name "', 'kind': 'range', 'count': 1, 'depth': " #depth "}"
#define TBB(work)                                                                                  \
    "'schedulers': [{'runtime': 'tbb', 'span_ns': 10, 'work_ns': " #work                           \
    ", 'regions': [{'site': 's', 'count': 2}]}]"
    g_autoptr(Profile) sum =
        MERGED(profile_with("'ranges': [" RANGE("a", 1) "," RANGE("b", 1) "]," TBB(20)),
               profile_with("'ranges': [" RANGE("a", 1) "," RANGE("b", 2) "]," TBB(80)));
    const struct scheduler_row *tbb = sum->schedulers->pdata[0];
    g_autoptr(GString) ranges = g_string_new(NULL);

    FOR_EACH_ROW(range_row, row, sum->ranges)
        g_string_append_printf(ranges, "%s@%dx%d ", row->name, (int)row->depth, (int)row->count);
    assert_string_equal(ranges->str, "a@1x2 b@2x1 b@1x1 ");
    assert_true(tbb->parallelism == 5);
    assert_int_equal(tbb->regions->len, 1);
    assert_int_equal(SUM(tbb->regions, region_row, count), 4);
}

static void ticks_merge_only_with_those_of_the_same_function(void **state)
{
#define TICKS(name, count, each)                                                                   \
    profile_with("'ticks': {'function': '" name "', 'count': " #count                              \
                 ", 'functions': [{'name': 'f', 'total_ns': 60, 'ns_per_tick': " #each "}]}")
    g_autoptr(Profile) same = MERGED(TICKS("f", 2, 30), TICKS("f", 6, 10));
    g_autoptr(Profile) different = MERGED(TICKS("f", 2, 30), TICKS("g", 6, 10));

    assert_int_equal(same->ticks->lengths.count, 8);
    assert_int_equal(SUM(same->ticks->functions, tick_function_row, ns_per_tick), 15);
    assert_null(different->ticks);
    assert_int_equal(different->findings->len, 1);
}

static void hosts_with_equal_pids_stay_apart_and_an_idle_rank_counts(void **state)
{
#define RANK(rank, calls)                                                                          \
    profile_with("'pid': 5, 'host': 'h" #rank "', 'rank': " #rank                                  \
                 ", 'threads': [{'pid': 5, 'name': 't', 'functions': [" calls "]}]")
    g_autoptr(Profile) sum = MERGED(RANK(0, "{'name': 'f', 'total_ns': 30}"),
                                    MERGED(RANK(1, ""), RANK(2, "{'name': 'f', 'total_ns': 90}")));
    g_autoptr(GPtrArray) spreads = spreads_of(sum);
    const struct spread *spread = spreads->pdata[0];

    assert_null(sum->host);
    assert_int_equal(spread->min_ns, 0);
    assert_int_equal(spread->mean_ns, 40);
    assert_int_equal(spread->max_ns, 90);
    assert_int_equal(spread->most->rank, 2);
}

RUN_TESTS(TEST(calls_that_are_split_up_merge_into_what_one_run_would_give),
          TEST(what_an_early_profile_lacks_is_not_measured),
          TEST(a_rank_without_device_times_makes_the_sum_partial),
          TEST(ranges_merge_by_path_and_schedulers_by_runtime),
          TEST(ticks_merge_only_with_those_of_the_same_function),
          TEST(hosts_with_equal_pids_stay_apart_and_an_idle_rank_counts))
