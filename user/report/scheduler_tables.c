#include "report/scheduler_tables.h"

#include "report/units.h"

#define FEW_ROWS 6
#define SHOWN_SPEEDUPS 6

const char *region_name(const struct region_row *region)
{
    return region->site ?: "(no caller seen)";
}

static char *format_share(double share)
{
    return share < 0 ? format_ratio(share) : g_strdup_printf("%.0f%%", 100 * share);
}

struct table *view_regions(const struct profile *profile)
{
    static const struct column columns[] = {
        {"site", .is_text = true},
        {"runtime", .is_text = true, .only_if_wide = true},
        {.title = "count"},
        {"wall", .only_if_wide = true},
        {.title = "tasks"},
        {"migrated", .only_if_wide = true},
        {.title = "work"},
        {.title = "span"},
        {.title = "parallelism"},
        {.title = "idle"},
        {"depth", .only_if_wide = true},
        {"stack", .only_if_wide = true},
        {"why no span", .is_text = true, .only_if_wide = true},
        {0},
    };
    struct table *table =
        table_new("Parallel regions", "idle: of a loop's threads, from uneven shares", columns);

    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers)
        FOR_EACH_ROW(region_row, row, scheduler->regions)
            ADD_ROW(table, share_of(row->work_ns, scheduler->work_ns), printable(region_name(row)),
                    printable(scheduler->runtime), format_count(row->count),
                    format_time(row->wall_ns), format_count(row->tasks),
                    format_count(row->migrated_tasks), format_time(row->work_ns),
                    format_time(row->span_ns), format_ratio(row->parallelism),
                    format_share(row->imbalance), format_count(row->max_spawn_depth),
                    format_bytes(row->max_stack_bytes), printable(row->span_unknown ?: ""));
    return table;
}

static void add_speedups(struct table *table, const char *name, const GPtrArray *speedups)
{
    struct row row = {0};

    if (speedups->len < SHOWN_SPEEDUPS)
        return;
    row.cells[0] = printable(name);
    for (int i = 0; i < SHOWN_SPEEDUPS; i++) {
        const struct speedup_row *speedup = speedups->pdata[i];
        g_autofree char *least = format_ratio(speedup->at_least);
        g_autofree char *most = format_ratio(speedup->at_most);

        row.cells[1 + i] = g_strjoin("-", least, most, NULL);
    }
    g_array_append_val(table->rows, row);
}

struct table *view_speedups(const struct profile *profile)
{
    static const struct column columns[] = {
        {"site", .is_text = true}, {.title = "2 cores"},         {.title = "4"},  {.title = "8"},
        {.title = "16"},           {"32", .only_if_wide = true}, {.title = "64"}, {0},
    };
    struct table *table =
        table_new("Speed-up", "the least and most that work and span allow", columns);

    table->brief_rows = FEW_ROWS;
    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers) {
        g_autofree char *all = g_strconcat("all of ", scheduler->runtime, NULL);

        if (scheduler->regions->len > 1)
            add_speedups(table, all, scheduler->speedups);
        FOR_EACH_ROW(region_row, row, scheduler->regions)
            add_speedups(table, region_name(row), row->speedups);
    }
    return table;
}

static void add_lengths(struct table *table, const struct scheduler_row *scheduler)
{
    const GArray *pairs = scheduler->task_lengths.histogram;
    int64_t all = scheduler->task_lengths.count, counts[19] = {0}, from_ns = 1;

    for (guint i = 0; pairs && i < pairs->len; i += 2) {
        int decade = 0;

        for (int64_t ns = g_array_index(pairs, int64_t, i); ns >= 10; ns /= 10)
            decade++;
        counts[decade] = add_figures(counts[decade], g_array_index(pairs, int64_t, i + 1));
    }
    for (size_t decade = 0; decade + 1 < G_N_ELEMENTS(counts); decade++, from_ns *= 10) {
        g_autofree char *from = format_time(decade ? from_ns : 0);
        g_autofree char *below = format_time(from_ns * 10);
        double share = share_of(counts[decade], all);

        if (counts[decade])
            ADD_ROW(table, share, g_strjoin(" - ", from, below, NULL),
                    printable(scheduler->runtime), format_count(counts[decade]),
                    format_percent(counts[decade], all));
    }
}

struct table *view_task_lengths(const struct profile *profile)
{
    static const struct column columns[] = {
        {"length", .is_text = true},
        {"runtime", .is_text = true},
        {.title = "tasks"},
        {.title = "share"},
        {0},
    };
    struct table *table =
        table_new("Task lengths", "each task's own work, without its children's", columns);

    table->is_ordered = true;
    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers)
        add_lengths(table, scheduler);
    return table;
}

static void add_worker(struct table *table, const struct scheduler_row *scheduler,
                       const struct worker_row *row)
{
    int64_t attempts = add_figures(row->steals, row->failed_steals);

    if (attempts > 0 || row->tasks > 0)
        ADD_ROW(table, share_of(row->steals, scheduler->steals), printable(row->name),
                format_id(row->tid), printable(scheduler->runtime), format_count(row->steals),
                format_count(row->failed_steals), format_percent(row->steals, attempts),
                format_count(row->cas_ops), format_time(row->steal_ns),
                at_least(format_count(row->tasks), scheduler->throttled),
                at_least(format_count(row->migrated_tasks), scheduler->throttled));
}

struct table *view_workers(const struct profile *profile)
{
    static const struct column columns[] = {
        {"thread", .is_text = true},
        {.title = "tid"},
        {"runtime", .is_text = true, .only_if_wide = true},
        {.title = "steals"},
        {.title = "failed"},
        {.title = "success"},
        {.title = "CAS"},
        {.title = "looking"},
        {.title = "tasks"},
        {"migrated", .only_if_wide = true},
        {0},
    };
    struct table *table = table_new(
        "Steals", "by the thread that tried; looking: CPU time in runs of attempts", columns);

    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers) {
        FOR_EACH_ROW(worker_row, row, scheduler->workers)
            add_worker(table, scheduler, row);
        /* Some saved profiles have steals by thread alone. */
        if (!scheduler->workers->len && profile->schedulers->len == 1)
            FOR_EACH_ROW(thread_row, row, profile->threads)
                add_worker(table, scheduler,
                           &(struct worker_row){row->tid, row->name, row->steals,
                                                row->failed_steals, NOT_MEASURED, NOT_MEASURED,
                                                NOT_MEASURED, NOT_MEASURED});
    }
    return table;
}

struct table *view_victims(const struct profile *profile)
{
    static const struct column columns[] = {
        {"thief", .is_text = true}, {"victim", .is_text = true}, {"runtime", .is_text = true},
        {.title = "steals"},        {.title = "share"},          {0},
    };
    struct table *table = table_new("Victims", "who stole from whom, by thread id", columns);

    table->brief_rows = FEW_ROWS;
    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers)
        FOR_EACH_ROW(steal_row, row, scheduler->steal_matrix)
            ADD_ROW(table, share_of(row->steals, scheduler->steals), format_id(row->thief),
                    format_id(row->victim), printable(scheduler->runtime),
                    format_count(row->steals), format_percent(row->steals, scheduler->steals));
    return table;
}

struct table *view_thread_times(const struct profile *profile)
{
    static const struct column columns[] = {
        {"thread", .is_text = true},
        {.title = "tid"},
        {.title = "on CPU"},
        {.title = "runnable"},
        {.title = "blocked"},
        {.title = "switches"},
        {"preempted", .only_if_wide = true},
        {.title = "migrations"},
        {0},
    };
    struct table *table = table_new("Threads", "runnable: waiting for a CPU", columns);

    table->brief_rows = FEW_ROWS;
    FOR_EACH_ROW(thread_time_row, row, profile->thread_times)
        ADD_ROW(table, MIN(share_of(row->cpu_ns, profile->duration_ns), 1), printable(row->name),
                format_id(row->tid), format_time(row->cpu_ns), format_time(row->runnable_ns),
                format_time(row->blocked_ns),
                format_count(add_figures(row->voluntary_switches, row->involuntary_switches)),
                format_count(row->involuntary_switches), format_count(row->migrations));
    return table;
}

static void describe_work(const struct scheduler_row *row, GStrvBuilder *sentences)
{
    int64_t work_ns = 0, span_ns = 0;

    FOR_EACH_ROW(region_row, region, row->regions) {
        if (region->span_ns > 0) {
            work_ns = add_figures(work_ns, region->work_ns);
            span_ns = add_figures(span_ns, region->span_ns);
        }
    }

    g_autofree char *work = format_time(work_ns);
    g_autofree char *span = format_time(span_ns);
    g_autofree char *parallelism = format_ratio(share_of(work_ns, span_ns));
    g_autofree char *part = format_percent(work_ns, row->work_ns);

    if (span_ns > 0 && row->span_ns >= 0)
        add_sentence(sentences, "Work %s and span %s give parallelism %s.", work, span,
                     parallelism);
    else if (span_ns > 0)
        add_sentence(
            sentences,
            "In the regions with a span (%s of the work), work %s and span %s give parallelism %s.",
            part, work, span, parallelism);
}

void describe_schedulers(const struct profile *profile, GStrvBuilder *sentences)
{
    g_autofree char *stolen = format_time(profile->hypervisor_steal_ns);

    FOR_EACH_ROW(scheduler_row, row, profile->schedulers) {
        g_autofree char *steals = format_count_of(row->steals, "steal", "steals");
        g_autofree char *failed =
            format_count_of(row->failed_steals, "failed attempt", "failed attempts");
        g_autofree char *tasks = format_count_of(row->tasks, "task", "tasks");
        g_autofree char *migrated = format_count(row->migrated_tasks);

        if (row->steals >= 0)
            add_sentence(sentences, "%s and %s in %s.", steals, failed, row->runtime);
        if (row->tasks > 0)
            add_sentence(sentences, "%s%s in %s, of which %s migrated to another thread.",
                         row->throttled ? "At least " : "", tasks, row->runtime, migrated);
        if (g_str_equal(row->runtime, "libgomp") && row->workers->len)
            add_sentence(sentences,
                         "libgomp does not steal: the threads of a team share one queue.");
        describe_work(row, sentences);
    }
    if (profile->hypervisor_steal_ns > 0)
        add_sentence(sentences, "The hypervisor took %s from this host's CPUs.", stolen);
}

void explain_missing_spans(const struct profile *profile, GStrvBuilder *sentences)
{
    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers) {
        guint told = 0;

        FOR_EACH_ROW(region_row, row, scheduler->regions)
            if (row->span_unknown && told++ < FEW_ROWS)
                add_sentence(sentences, "No span for %s%.80s: %s.",
                             row->site ? "the region at " : "some work in ",
                             row->site ?: scheduler->runtime, row->span_unknown);
        if (scheduler->span_unknown && !told)
            add_sentence(sentences, "No span for %s: %s.", scheduler->runtime,
                         scheduler->span_unknown);
    }
}
