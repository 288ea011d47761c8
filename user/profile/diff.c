#include "profile/diff.h"

#include <math.h>

#define MINOR_PARTS 100

static void free_timing(void *timing)
{
    g_free(((struct timing *)timing)->name);
    g_free(timing);
}

GPtrArray *timings_new(void)
{
    return g_ptr_array_new_with_free_func(free_timing);
}

void timings_add(GPtrArray *timings, struct timing timing)
{
    timing.name = g_strdup(timing.name);
    g_ptr_array_add(timings, g_memdup2(&timing, sizeof(timing)));
}

GPtrArray *timings_of(const struct profile *profile)
{
    GPtrArray *timings = timings_new();
    const bool lost = lost_from_sums(&profile->lost);

    timings_add(timings, (struct timing){"run", "wall time", profile->duration_ns, NOT_MEASURED,
                                         .is_overall = true});
    if (profile->thread_times->len)
        timings_add(timings, (struct timing){"run", "CPU time",
                                             SUM(profile->thread_times, thread_time_row, cpu_ns),
                                             .count = NOT_MEASURED});
    FOR_EACH_ROW(function_row, row, profile->functions)
        timings_add(timings, (struct timing){"call", row->name, row->time.total_ns, row->calls,
                                             .is_lower_bound = lost || row->throttled});
    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        timings_add(timings, (struct timing){"kernel", row->name, row->device_ns, row->launches,
                                             .is_lower_bound = lost || whole_kernel_time(row) < 0});
    FOR_EACH_ROW(transfer_row, row, profile->transfers)
        timings_add(timings,
                    (struct timing){"transfer", row->kind, row->device_ns, row->count,
                                    .is_lower_bound = lost || whole_transfer_time(row) < 0});
    FOR_EACH_ROW(timer_row, row, profile->gpu_timers)
        timings_add(timings, (struct timing){"timer", row->name, row->device_ns, row->count,
                                             .is_lower_bound = lost});
    FOR_EACH_ROW(scheduler_row, row, profile->schedulers) {
        if (row->work_ns >= 0)
            timings_add(timings,
                        (struct timing){"work", row->runtime, row->work_ns, .count = row->tasks});
        if (row->span_ns >= 0)
            timings_add(timings,
                        (struct timing){"span", row->runtime, row->span_ns, .count = NOT_MEASURED});
    }
    if (profile->ticks)
        timings_add(timings, (struct timing){"tick", "mean tick", profile->ticks->lengths.mean_ns,
                                             NOT_MEASURED, .is_overall = true});
    return timings;
}

/* Timings of one kind and name add up, as those of a kernel on two devices. */
static void add_side(GPtrArray *changes, GHashTable *by_name, const GPtrArray *timings, bool is_new)
{
    const struct timing absent = {.ns = NOT_MEASURED, .count = NOT_MEASURED};

    FOR_EACH_ROW(timing, timing, timings) {
        char *key = g_strjoin(" ", timing->kind, timing->name, NULL);
        struct change *change = g_hash_table_lookup(by_name, key);

        if (!change) {
            change = g_new(struct change, 1);
            *change = (struct change){timing->kind, timing->name, absent, absent,
                                      .verdict = VERDICT_UNKNOWN};
            g_ptr_array_add(changes, change);
        }
        g_hash_table_insert(by_name, key, change);

        struct timing *side = is_new ? &change->new : &change->old;

        if (!side->name) {
            *side = *timing;
            continue;
        }
        side->ns = add_figures(side->ns, timing->ns);
        side->count = add_figures(side->count, timing->count);
        side->is_lower_bound |= timing->is_lower_bound;
    }
}

static int64_t scale_of(const GPtrArray *timings)
{
    int64_t longest_ns = 0;

    FOR_EACH_ROW(timing, timing, timings) {
        if (timing->is_overall && timing->ns >= 0)
            return timing->ns;
        longest_ns = MAX(longest_ns, timing->ns);
    }
    return longest_ns;
}

static void judge(struct change *change, int64_t scale_ns)
{
    const int64_t old = change->old.ns, new = change->new.ns;

    change->is_minor = !change->old.is_overall && MAX(old, new) < scale_ns / MINOR_PARTS;
    if (old < 0 || new < 0 || change->old.is_lower_bound || change->new.is_lower_bound)
        return;
    change->verdict = new > old ? VERDICT_SLOWER : new < old ? VERDICT_FASTER : VERDICT_SAME;
    if (new != old)
        change->percent = old ? 100 * (double)(new - old) / (double)old : INFINITY;
}

static int64_t difference(const struct change *change)
{
    return llabs(MAX(change->new.ns, 0) - MAX(change->old.ns, 0));
}

static int largest_first(const void *left, const void *right)
{
    return larger_first(difference(*(void *const *)left), difference(*(void *const *)right));
}

GPtrArray *diff_timings(const GPtrArray *old, const GPtrArray *new)
{
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    GPtrArray *changes = g_ptr_array_new_with_free_func(g_free);
    const int64_t scale_ns = scale_of(old);

    add_side(changes, by_name, old, false);
    add_side(changes, by_name, new, true);
    FOR_EACH_ROW(change, change, changes)
        judge(change, scale_ns);
    g_ptr_array_sort(changes, largest_first);
    return changes;
}

bool change_fails(const struct change *change, double limit_percent)
{
    return limit_percent >= 0 && change->verdict == VERDICT_SLOWER && !change->is_minor &&
           change->percent > limit_percent;
}
