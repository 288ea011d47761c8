#include "report/comparison.h"
#include "sample_profile.h"

/* Takes the timings. The text is for a limit of 10%. */
static guint failures_between(GPtrArray *old, GPtrArray *new, const char *pattern)
{
    g_autoptr(GPtrArray) changes = diff_timings(old, new);
    g_autoptr(GString) text = g_string_new(NULL);
    const struct comparison comparison = {"old", "new", changes, 10, 0};
    guint failures = comparison_failures(&comparison);

    comparison_render_text(&comparison, text);
    if (!g_regex_match_simple(pattern, text->str, G_REGEX_DOTALL, 0))
        fail_msg("%s does not match:\n%s", pattern, text->str);
    g_ptr_array_unref(old);
    g_ptr_array_unref(new);
    return failures;
}

static GPtrArray *run_with(const char *members)
{
    g_autofree char *all = g_strconcat("'duration_ns': 10000, ", members, NULL);
    g_autoptr(Profile) profile = profile_with(all);

    return timings_of(profile);
}

static GPtrArray *log_of(const char *lines)
{
    g_autoptr(GString) text = g_string_new(lines);

    return perf_parse_timings(text, NULL);
}

#define CALLS(ns, more) run_with("'functions': [{'name': 'f', 'total_ns': " #ns more "}]")

static void only_a_time_past_the_limit_fails(void **state)
{
    assert_int_equal(failures_between(CALLS(500, ""), CALLS(550, ""), "Slower.*\\+50ns +\\+10.0%"),
                     0);
    assert_int_equal(failures_between(CALLS(500, ""), CALLS(551, ""), "\nOver the limit"), 1);
    assert_int_equal(failures_between(CALLS(500, ""), CALLS(125, ""), "Faster.*-375ns +-75.0%"), 0);
    assert_int_equal(failures_between(CALLS(10, ""), CALLS(99, ""), "\nSlower"), 0);
    assert_int_equal(failures_between(CALLS(0, ""), CALLS(100, ""), "\nOver the limit"), 1);
    assert_int_equal(failures_between(CALLS(200, ", 'calls': 2"), CALLS(400, ", 'calls': 8"),
                                      "\\+100.0% +-50.0%"),
                     1);
}

static void a_lower_bound_or_a_null_gets_no_verdict(void **state)
{
    assert_int_equal(failures_between(CALLS(500, ", 'throttled': true"), CALLS(900, ""),
                                      "Not compared.*500ns\\+ +900ns +- +-"),
                     0);
    assert_int_equal(failures_between(CALLS(null, ""), CALLS(900, ""), "Not compared"), 0);
    assert_int_equal(failures_between(run_with("'pid': 1"), CALLS(900, ""), "absent +900ns"), 0);
}

static void timer_logs_match_by_type_and_name(void **state)
{
    assert_int_equal(
        failures_between(log_of("CPU, a, b, ACCUM, 1.0, 3\r\nGPU, a, b, ACCUM, 2.0\r\n"),
                         log_of("gpu,a, b,accum,3.0,1\nCPU, a, b, ACCUM, 1.0, 9\n"),
                         "1 the same.*a, b +GPU +2.00s +3.00s +\\+1.00s +\\+50.0%"),
        1);
}

RUN_TESTS(TEST(only_a_time_past_the_limit_fails), TEST(a_lower_bound_or_a_null_gets_no_verdict),
          TEST(timer_logs_match_by_type_and_name))
