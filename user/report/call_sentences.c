/* What is said of calls in words. */
#include <inttypes.h>

#include "report/call_tables.h"
#include "report/units.h"

#define STEPS_SHOWN 8
#define DEEP 4

static void describe_leader(const struct profile *profile, GStrvBuilder *sentences)
{
    const struct function_row *top = profile->functions->pdata[0];
    int64_t all = own_time_of_all(profile->functions);
    g_autofree char *top_time = format_time(own_time(&top->time));
    g_autofree char *share = format_percent(own_time(&top->time), all);
    g_autofree char *all_time = format_time(all);
    g_autofree char *calls =
        format_count_of(SUM(profile->functions, function_row, calls), "call", "calls");

    add_sentence(sentences, "%.120s leads with %s: %s of the %s spent in %s.", top->name, top_time,
                 share, all_time, calls);
}

static void describe_ticks(const struct ticks *ticks, GStrvBuilder *sentences)
{
    g_autofree char *count = format_count_of(ticks->lengths.count, "tick", "ticks");
    g_autofree char *rate = format_ratio(ticks->per_second);
    g_autofree char *p50 = format_time(ticks->lengths.p50_ns);
    g_autofree char *p90 = format_time(ticks->lengths.p90_ns);
    g_autofree char *p99 = format_time(ticks->lengths.p99_ns);
    g_autofree char *longest = format_time(ticks->lengths.max_ns);
    g_autofree char *over = format_count(ticks->over_budget);
    g_autofree char *budget = format_time(ticks->budget_ns);

    add_sentence(sentences, "%s, %s a second: p50 %s, p90 %s, p99 %s, max %s.", count, rate, p50,
                 p90, p99, longest);
    if (ticks->budget_ns >= 0)
        add_sentence(sentences, "%s over the budget of %s.", over, budget);
}

static void describe_deepest_path(const struct profile *profile, GStrvBuilder *sentences)
{
    g_autoptr(GString) path = g_string_new(NULL);
    const struct thread_row *deepest = NULL;

    FOR_EACH_ROW(thread_row, thread, profile->threads)
        if (thread->depths->len >= DEEP && (!deepest || thread->depths->len > deepest->depths->len))
            deepest = thread;
    for (guint i = 0; deepest && i < deepest->deepest_path->len; i++) {
        const struct step_row *step = deepest->deepest_path->pdata[i];

        if (i == STEPS_SHOWN / 2 && deepest->deepest_path->len > STEPS_SHOWN) {
            g_string_append(path, " > ...");
            i = deepest->deepest_path->len - STEPS_SHOWN / 2 - 1;
            continue;
        }
        g_string_append_printf(path, "%s%.60s", i ? " > " : "", step->name);
        if (step->times > 1)
            g_string_append_printf(path, " x%" PRId64, step->times);
    }
    if (deepest)
        add_sentence(sentences, "The deepest path has %u calls: %s.", deepest->depths->len,
                     path->str);
}

void describe_calls(const struct profile *profile, GStrvBuilder *sentences)
{
    if (profile->functions->len)
        describe_leader(profile, sentences);
    if (profile->ticks)
        describe_ticks(profile->ticks, sentences);
    describe_deepest_path(profile, sentences);
}

void explain_calls(const struct profile *profile, GStrvBuilder *sentences)
{
    int64_t open_calls = SUM(profile->functions, function_row, open_calls), throttled = 0;
    int64_t unwound_calls = SUM(profile->functions, function_row, unwound_calls);
    g_autofree char *open = format_count_of(open_calls, "call", "calls");
    g_autofree char *unwound = format_count_of(unwound_calls, "call", "calls");

    FOR_EACH_ROW(function_row, row, profile->functions)
        throttled += row->throttled;
    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        throttled += row->throttled;
    FOR_EACH_ROW(scheduler_row, row, profile->schedulers)
        throttled += row->throttled;
    if (throttled)
        add_sentence(sentences,
                     "Some probes were hot and short, and were throttled: figures marked + are "
                     "lower bounds, "
                     "and later calls are in their callers' time. --exact keeps them on.");
    if (open_calls > 0)
        add_sentence(sentences,
                     "%s had not returned at the end: counted in the times, but not in the mean or "
                     "percentiles.",
                     open);
    if (unwound_calls > 0)
        add_sentence(sentences,
                     "%s ended with no return that could be seen, as by an exception: timed up to "
                     "the last sign of "
                     "them, and not in the mean or percentiles.",
                     unwound);
}
