#include "profile/merge.h"

#include <inttypes.h>
#include <math.h>

#include "fail.h"
#include "profile/call_graph.h"
#include "profile/merge_rows.h"
#include "profile/processes.h"
#include "profile/statistics.h"

#define LONGEST_KEPT 10
#define SLOW_TICKS_KEPT 20
#define MAX_RANGE_DEPTH 256

struct merge {
    struct profile *sum;
    guint profiles;
    GHashTable *rows;         /* identity -> the sum's row */
    GHashTable *runs;         /* a set of the processes' identities */
    GHashTable *inner_ranges; /* range, or null -> array of those just inside it */
    GHashTable *repeats;      /* finding -> how many more like it there were */
    double ticks_begun;
    bool had_timeline, ticks_differ;
};

struct merge *merge_new(void)
{
    struct merge *merge = g_new(struct merge, 1);

    *merge = (struct merge){
        profile_new(),
        .rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .runs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .inner_ranges = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        .repeats = g_hash_table_new(NULL, NULL),
    };
    return merge;
}

/* Returns the sum's row. If that is a new one, it has left its slot and joined the list. */
static void *add_row(struct merge *merge, const struct row_rule *rule, GPtrArray *list, void **slot)
{
    g_autofree char *identity = row_identity(rule, list, *slot);
    void *row = g_hash_table_lookup(merge->rows, identity);

    if (row) {
        rule->combine(row, *slot);
        return row;
    }
    row = g_steal_pointer(slot);
    g_hash_table_insert(merge->rows, g_steal_pointer(&identity), row);
    g_ptr_array_add(list, row);
    return row;
}

static void add_rows(struct merge *merge, const struct row_rule *rule, GPtrArray *into,
                     GPtrArray *from)
{
    for (guint i = 0; i < from->len; i++)
        add_row(merge, rule, into, &from->pdata[i]);
}

static void move_rows(GPtrArray *into, GPtrArray *from)
{
    g_ptr_array_extend(into, from, NULL, NULL);
    g_ptr_array_set_size(from, 0);
}

static void keep_first(GPtrArray *list, const struct schema *schema, guint count)
{
    while (list->len > count)
        record_free(schema, g_ptr_array_steal_index(list, list->len - 1));
}

static void add_longest(GPtrArray *into, GPtrArray *from)
{
    move_rows(into, from);
    SORT_BY(into, command_row, duration_ns);
    keep_first(into, &longest_schema, LONGEST_KEPT);
}

static GPtrArray *ranges_inside(const struct merge *merge, void *range)
{
    if (!g_hash_table_contains(merge->inner_ranges, range))
        g_hash_table_insert(merge->inner_ranges, range, g_ptr_array_new());
    return g_hash_table_lookup(merge->inner_ranges, range);
}

static void add_ranges(struct merge *merge, GPtrArray *ranges)
{
    void *open[MAX_RANGE_DEPTH + 1] = {NULL};
    guint depth = 0;

    for (guint i = 0; i < ranges->len; i++) {
        struct range_row *range = ranges->pdata[i];

        range->depth = depth = depth_after(MIN(depth, MAX_RANGE_DEPTH - 1), range->depth);
        open[depth] =
            add_row(merge, &range_rule, ranges_inside(merge, open[depth - 1]), &ranges->pdata[i]);
    }
}

static void list_ranges(const struct merge *merge, void *outer)
{
    const GPtrArray *inner = ranges_inside(merge, outer);

    FOR_EACH_ROW(range_row, range, inner) {
        g_ptr_array_add(merge->sum->ranges, range);
        list_ranges(merge, range);
    }
}

static void add_schedulers(struct merge *merge, GPtrArray *schedulers)
{
    for (guint i = 0; i < schedulers->len; i++) {
        struct scheduler_row *from = schedulers->pdata[i];
        g_autoptr(GPtrArray) regions = g_ptr_array_new();

        move_rows(regions, from->regions);

        struct scheduler_row *into =
            add_row(merge, &scheduler_rule, merge->sum->schedulers, &schedulers->pdata[i]);

        add_rows(merge, &region_rule, into->regions, regions);
        keep_first(regions, &region_schema, 0);
        if (into != from) {
            move_rows(into->workers, from->workers);
            move_rows(into->steal_matrix, from->steal_matrix);
        }
    }
}

static void add_ticks(struct merge *merge, struct ticks *from)
{
    struct ticks *into = merge->sum->ticks;

    if (!into) {
        into = merge->sum->ticks = record_new(&ticks_schema);
        into->function = g_strdup(from->function);
        into->budget_ns = from->budget_ns;
        into->lengths.count = into->over_budget = 0;
    }
    merge->ticks_differ |= g_strcmp0(into->function, from->function) != 0;
    keep_common_figure(&into->budget_ns, from->budget_ns);
    into->over_budget =
        into->budget_ns < 0 ? NOT_MEASURED : add_figures(into->over_budget, from->over_budget);

    /* The averages are over the ticks that began, which only they tell the number of. */
    const struct tick_function_row *top = from->functions->len ? from->functions->pdata[0] : NULL;

    merge->ticks_begun += top && top->ns_per_tick > 0
                              ? round((double)top->total_ns / (double)top->ns_per_tick)
                              : (double)from->lengths.count;
    combine_durations(&into->lengths, &from->lengths);
    add_rows(merge, &tick_function_rule, into->functions, from->functions);
    move_rows(into->slowest, from->slowest);
    SORT_BY(into->slowest, slow_tick_row, duration_ns);
    keep_first(into->slowest, &slow_tick_schema, SLOW_TICKS_KEPT);
}

static void finish_ticks(const struct merge *merge, struct ticks *ticks)
{
    const double begun = MAX(merge->ticks_begun, 1);

    if (merge->sum->duration_ns > 0 && ticks->lengths.count >= 0)
        ticks->per_second =
            ratio_of((double)ticks->lengths.count * 1e9 / (double)merge->sum->duration_ns);
    SORT_BY(ticks->functions, tick_function_row, total_ns);
    FOR_EACH_ROW(tick_function_row, row, ticks->functions) {
        row->calls_per_tick = row->calls < 0 ? NOT_MEASURED : ratio_of((double)row->calls / begun);
        row->ns_per_tick =
            row->total_ns < 0 ? NOT_MEASURED : row->total_ns / (int64_t)MIN(begun, 0x1p62);
    }
}

/* Findings that differ only in their figures are told once, in the first one's words. */
static void add_findings(struct merge *merge, GPtrArray *findings)
{
    for (guint i = 0; i < findings->len; i++) {
        struct finding *finding = findings->pdata[i];
        g_autoptr(GString) identity = g_string_new("finding ");

        g_string_append(identity, finding->rule);
        for (const char *at = finding->message; *at; at++)
            if (g_ascii_isalpha(*at))
                g_string_append_c(identity, *at);

        struct finding *first = g_hash_table_lookup(merge->rows, identity->str);

        if (first) {
            first->count = add_figures(first->count, finding->count);
            g_hash_table_insert(
                merge->repeats, first,
                GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(merge->repeats, first)) + 1));
        } else {
            g_hash_table_insert(merge->rows, g_strdup(identity->str), finding);
            g_ptr_array_add(merge->sum->findings, g_steal_pointer(&findings->pdata[i]));
        }
    }
}

static void finish_findings(const struct merge *merge)
{
    FOR_EACH_ROW(finding, finding, merge->sum->findings) {
        g_autofree char *message = finding->message;
        size_t repeats = GPOINTER_TO_SIZE(g_hash_table_lookup(merge->repeats, finding));

        finding->message = repeats
                               ? g_strdup_printf("%s (One of %zu like it.)", message, repeats + 1)
                               : g_strdup(message);
    }
    if (merge->had_timeline)
        profile_add_finding(
            merge->sum, "not_merged", "info", 1,
            "Timelines are not merged, since their clocks differ. Each profile has its own.");
    if (merge->ticks_differ)
        profile_add_finding(
            merge->sum, "not_merged", "info", 1,
            "Ticks are not merged, since the profiles have different tick functions.");
}

static void list_only_process(struct profile *profile)
{
    struct process_row *process = profile_add_process(profile, profile->pid, profile->program);

    process->duration_ns = profile->duration_ns;
    if (profile->thread_times->len)
        process->cpu_ns = SUM(profile->thread_times, thread_time_row, cpu_ns);
    if (profile->waits->len)
        process->wait_ns = SUM(profile->waits, wait_row, total_ns);
    process->launches = SUM(profile->kernels, kernel_row, launches);
    process->device_ns = whole_time_of_kernels(profile->kernels);
    FOR_EACH_ROW(context_row, row, profile->contexts)
        row->process = 1;
    FOR_EACH_ROW(device_row, row, profile->devices)
        row->process = 1;
}

static char *run_identity(const struct process_row *process, const struct profile *profile)
{
    return g_strdup_printf("%" PRId64 " %" PRId64 " %" PRId64 " %s", process->pid, process->rank,
                           process->duration_ns < 0 ? profile->duration_ns : process->duration_ns,
                           process->host ?: "");
}

static bool check_is_new(const struct merge *merge, const struct profile *profile, GError **error)
{
    FOR_EACH_ROW(process_row, process, profile->processes) {
        g_autofree char *identity = run_identity(process, profile);

        if (process->pid >= 0 && g_hash_table_contains(merge->runs, identity))
            return FAIL(error,
                        "its run of pid %" PRId64
                        " is in an earlier profile too, and would count twice",
                        process->pid);
    }
    FOR_EACH_ROW(process_row, process, profile->processes)
        g_hash_table_add(merge->runs, run_identity(process, profile));
    return true;
}

static void add_own_rows(struct profile *sum, struct profile *profile)
{
    const int64_t before = sum->processes->len;

    FOR_EACH_ROW(thread_row, row, profile->threads)
        row->process =
            process_numbered(profile, row->process) ? row->process + before : NOT_MEASURED;
    FOR_EACH_ROW(context_row, row, profile->contexts)
        row->process =
            process_numbered(profile, row->process) ? row->process + before : NOT_MEASURED;
    FOR_EACH_ROW(device_row, row, profile->devices)
        row->process =
            process_numbered(profile, row->process) ? row->process + before : NOT_MEASURED;
    move_rows(sum->processes, profile->processes);
    move_rows(sum->threads, profile->threads);
    move_rows(sum->thread_times, profile->thread_times);
    move_rows(sum->contexts, profile->contexts);
    move_rows(sum->devices, profile->devices);
}

static void add_totals(struct profile *sum, const struct profile *profile, bool is_first)
{
    if (is_first) {
        sum->program = g_strdup(profile->program);
        sum->host = g_strdup(profile->host);
        sum->pid = profile->pid;
        sum->rank = profile->rank;
        sum->cpus = profile->cpus;
        sum->overhead_ns = 0;
    }
    keep_common_text(&sum->program, profile->program);
    keep_common_text(&sum->host, profile->host);
    keep_common_figure(&sum->pid, profile->pid);
    keep_common_figure(&sum->rank, profile->rank);
    keep_common_figure(&sum->cpus, profile->cpus);
    /* Processes on one host each saw the same stolen time, over different stretches. */
    sum->hypervisor_steal_ns = is_first ? profile->hypervisor_steal_ns : NOT_MEASURED;
    sum->duration_ns = MAX(sum->duration_ns, profile->duration_ns);
    sum->paused_ns = MAX(sum->paused_ns, profile->paused_ns);
    sum->overhead_ns = add_figures(sum->overhead_ns, profile->overhead_ns);
    sum->allocation_ns = add_known(sum->allocation_ns, profile->allocation_ns);
    sum->lost.total = add_known(sum->lost.total, profile->lost.total);
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        sum->lost.by_cause[cause] =
            add_known(sum->lost.by_cause[cause], profile->lost.by_cause[cause]);
}

bool merge_add(struct merge *merge, struct profile *profile, GError **error)
{
    g_autoptr(Profile) taken = profile;
    struct profile *sum = merge->sum;

    if (!taken->processes->len)
        list_only_process(profile);
    if (!check_is_new(merge, profile, error))
        return false;
    add_totals(sum, profile, !merge->profiles++);
    add_own_rows(sum, profile);
    add_rows(merge, &function_rule, sum->functions, profile->functions);
    add_rows(merge, &kernel_rule, sum->kernels, profile->kernels);
    add_rows(merge, &transfer_rule, sum->transfers, profile->transfers);
    add_rows(merge, &shape_rule, sum->launch_shapes, profile->launch_shapes);
    add_rows(merge, &wait_rule, sum->waits, profile->waits);
    add_rows(merge, &timer_rule, sum->gpu_timers, profile->gpu_timers);
    add_rows(merge, &stack_rule, sum->stacks, profile->stacks);
    add_longest(sum->longest_kernels, profile->longest_kernels);
    add_longest(sum->longest_transfers, profile->longest_transfers);
    add_ranges(merge, profile->ranges);
    add_schedulers(merge, profile->schedulers);
    add_findings(merge, profile->findings);
    if (profile->ticks)
        add_ticks(merge, profile->ticks);
    merge->had_timeline |= profile->timeline != NULL;
    return true;
}

static double renew_parallelism(int64_t work_ns, int64_t span_ns, GPtrArray *speedups)
{
    keep_first(speedups, &speedup_schema, 0);
    return parallelism_of(work_ns, span_ns, speedups);
}

struct profile *merge_finish(struct merge *merge)
{
    struct profile *sum = merge->sum;

    list_ranges(merge, NULL);
    finish_findings(merge);
    if (merge->ticks_differ)
        record_free(&ticks_schema, g_steal_pointer(&sum->ticks));
    if (sum->ticks)
        finish_ticks(merge, sum->ticks);
    FOR_EACH_ROW(scheduler_row, scheduler, sum->schedulers) {
        scheduler->parallelism =
            renew_parallelism(scheduler->work_ns, scheduler->span_ns, scheduler->speedups);
        SORT_BY(scheduler->regions, region_row, work_ns);
        FOR_EACH_ROW(region_row, row, scheduler->regions)
            row->parallelism = renew_parallelism(row->work_ns, row->span_ns, row->speedups);
    }
    profile_sort(sum);
    g_hash_table_unref(merge->rows);
    g_hash_table_unref(merge->runs);
    g_hash_table_unref(merge->inner_ranges);
    g_hash_table_unref(merge->repeats);
    g_free(merge);
    return sum;
}
