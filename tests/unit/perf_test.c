#include <math.h>

#include "sample_profile.h"

#define ONE_SECOND "'duration_ns': 1e9"
#define OVERALL "CPU, Overall CPU Time, ONEOFF, "

/* Returns the new content, or the error's message. */
static char *fold(const char *old_text, const char *members)
{
    g_autoptr(GString) old = g_string_new(old_text);
    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_with(members);
    GString *out = g_string_new(NULL);

    if (!perf_format.render(profile, old, out, &error))
        g_string_assign(out, error->message);
    profile_free(profile);
    return g_string_free(out, false);
}

static void assert_folds(const char *old, const char *members, const char *expected)
{
    g_autofree char *text = fold(old, members);

    assert_string_equal(text, expected);
}

static void a_run_gives_the_usual_names_then_calls_then_kernels(void **state)
{
    assert_folds("",
                 ONE_SECOND ", 'allocation_ns': 1234000, 'transfers': ["
                            "{'api': 'hip', 'kind': 'write', 'count': 2, 'blocking_count': 2, "
                            "'host_ns': 5000}, "
                            "{'api': 'hip', 'kind': 'read', 'count': 2, 'blocking_count': 1, "
                            "'host_ns': 7000}],"
                            "'functions': [{'name': 'hipFree', 'total_ns': 25e7}, {'name': 'x'}],"
                            "'kernels': [{'name': 'f(a, b)\\n', 'api': 'hip', 'host_ns': 2000}]",
                 OVERALL "1.000000, 1\n"
                         "CPU, Malloc Time, ACCUM, 0.001234, 1\n"
                         "CPU, CPU to GPU Transfer Time, ACCUM, 0.000005, 1\n"
                         "CPU, hipFree, ACCUM, 0.250000, 1\n"
                         "CPU, LAUNCH:f(a; b)\\x0a, ACCUM, 0.000002, 1\n");
}

static void device_time_gets_a_line_only_if_it_covers_every_launch(void **state)
{
#define TIMED(name, launches)                                                                      \
    "{'name': '" name                                                                              \
    "', 'api': 'opencl', 'device_ns': 2e9, 'timed_launches': 3, 'launches': " #launches "}"
    assert_folds("", "'kernels': [" TIMED("a", 3) "," TIMED("b", 3) "]",
                 "GPU, COMPUTE:Kernel Execution Time, ACCUM, 4.000000, 1\n"
                 "GPU, a, ACCUM, 2.000000, 1\nGPU, b, ACCUM, 2.000000, 1\n");
    assert_folds("", "'kernels': [" TIMED("a", 3) "," TIMED("b", 4) "]",
                 "GPU, a, ACCUM, 2.000000, 1\n");
}

static void sums_with_losses_get_no_line(void **state)
{
    assert_folds("", ONE_SECOND ", 'allocation_ns': 5, 'lost': {'total': 1, 'too_deep': 1}",
                 OVERALL "1.000000, 1\n");
}

static void other_lines_stay_in_order(void **state)
{
#define FOREIGN "CPU, READ DATA FROM FILES, COPY TO GPU MEMORY, ONEOFF, 0.500000, 2\n"
#define OTHER_TYPE "GPU, Overall CPU Time, ONEOFF, 9.000000, 4\n"
    assert_folds(FOREIGN OVERALL "5.000000, 3\n" OTHER_TYPE, ONE_SECOND,
                 FOREIGN OVERALL "4.000000, 4\n" OTHER_TYPE);
}

static void a_file_as_people_save_it_reads_like_a_clean_one(void **state)
{
    static const char *const forms[] = {
        OVERALL "3.000000, 1\r\n",
        "\n\n" OVERALL "3.000000, 1\n  \n",
        OVERALL "3",
        "CPU,Overall CPU Time,ONEOFF,3e0,1",
        " cpu ,\tOverall CPU Time , OneOff , 3.0 , 1 \r",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++)
        assert_folds(forms[i], ONE_SECOND, OVERALL "2.000000, 2\n");
}

static void case_is_ignored_unless_it_tells_two_names_apart(void **state)
{
    assert_folds("CPU, overall cpu time, ONEOFF, 3, 1\nCPU, f, ACCUM, 1, 1\n",
                 ONE_SECOND ", 'functions': [{'name': 'F', 'total_ns': 7e9},"
                            "{'name': 'f', 'total_ns': 3e9}]",
                 "CPU, overall cpu time, ONEOFF, 2.000000, 2\nCPU, f, ACCUM, 2.000000, 2\n"
                 "CPU, F, ACCUM, 7.000000, 1\n");
}

static void a_bad_line_is_refused_by_number(void **state)
{
    static const char *const lines[] = {
        "hello",
        "DSP, a, ACCUM, 1, 1",
        "CPU, a, SOMETIMES, 1, 1",
        "CPU, a, ACCUM, nan, 1",
        "CPU, a, ACCUM, -1, 1",
        "CPU, a, ACCUM, 1, 0",
        "CPU, a, ACCUM, 0,25, 3",
        "CPU, a, ACCUM,",
    };

    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autofree char *old = g_strconcat(OVERALL "1, 1\n", lines[i], NULL);
        g_autofree char *message = fold(old, ONE_SECOND);

        assert_contains(message, "line 2: ");
    }
}

static void a_log_cut_before_its_last_count_is_called_cut_short(void **state)
{
    const size_t first = strlen(OVERALL "1.000000, 3\n");
    g_autofree char *old = g_strdup(OVERALL "1.000000, 3\nGPU, blur, ACCUM, 12.250000, 3");

    for (size_t length = strlen(old) - 1; length > first; length--) {
        old[length] = '\0';

        g_autofree char *message = fold(old, ONE_SECOND);

        assert_contains(message, "cut short");
    }
}

static void folded_runs_give_their_mean(void **state)
{
    g_autofree char *log = g_strdup("");
    double sum = 0;

    for (int runs = 1; runs <= 50; runs++) {
        int ns = g_random_int_range(0, 2000000000);
        g_autofree char *members = g_strdup_printf("'duration_ns': %d", ns);
        g_autofree char *old = log;
        char *rest;

        sum += ns / 1e9;
        log = fold(old, members);
        assert_true(fabs(g_ascii_strtod(log + strlen(OVERALL), &rest) - sum / runs) < 1e-5);
        assert_int_equal(g_ascii_strtoll(rest + 1, NULL, 10), runs);
    }
}

RUN_TESTS(TEST(a_log_cut_before_its_last_count_is_called_cut_short),
          TEST(a_run_gives_the_usual_names_then_calls_then_kernels),
          TEST(device_time_gets_a_line_only_if_it_covers_every_launch),
          TEST(sums_with_losses_get_no_line), TEST(other_lines_stay_in_order),
          TEST(a_file_as_people_save_it_reads_like_a_clean_one),
          TEST(case_is_ignored_unless_it_tells_two_names_apart),
          TEST(a_bad_line_is_refused_by_number), TEST(folded_runs_give_their_mean))
