/* Findings about how the program uses its task scheduler. */
#include <inttypes.h>

#include "collect/collection.h"

#define MANY 1000
#define FINE_TASK_NS 10000
#define ENOUGH_OF_WORKERS 0.8

static void advise_on_parallelism(struct profile *profile, const struct scheduler_row *scheduler)
{
    for (guint i = 0; i < scheduler->regions->len; i++) {
        const struct region_row *row = scheduler->regions->pdata[i];
        int64_t workers = row->threads > 0 ? row->threads : MAX(scheduler->workers->len, 2);

        if (row->parallelism > 0 && row->parallelism < ENOUGH_OF_WORKERS * (double)workers &&
            row->work_ns >= scheduler->work_ns / 10)
            profile_add_finding(
                profile, "low_parallelism", "warning", row->count,
                "The region at %.80s has parallelism %.1f, too little for %" PRId64 " workers. %s",
                row->site ?: "an unknown place", row->parallelism, workers,
                row->imbalance >= 0 ? "Its threads' shares are uneven: try schedule(dynamic)."
                                    : "Shorten its critical path, which -o FILE.dot shows.");
    }
}

static void advise_on_lengths(struct profile *profile, const struct scheduler_row *row)
{
    if (row->tasks >= MANY && row->task_lengths.mean_ns >= 0 &&
        row->task_lengths.mean_ns < FINE_TASK_NS)
        profile_add_finding(profile, "fine_tasks", "info", row->tasks,
                            "Tasks in %s average under 10 us, so scheduling them is much of their "
                            "cost. Raise the grain size, or stop spawning below some size.",
                            row->runtime);
    if (row->work_ns >= 0 && row->probe_ns > row->work_ns / 2)
        profile_add_finding(profile, "short_tasks", "warning", row->tasks,
                            "Tasks in %s are too short to measure well. The probes' cost, which is "
                            "taken out, is over half of the work, so work and span are rough.",
                            row->runtime);
}

static void advise_on_workers(struct profile *profile, const struct scheduler_row *row,
                              GHashTable *times)
{
    int64_t cpu_ns = 0, runnable_ns = 0;

    for (guint i = 0; i < row->workers->len; i++) {
        const struct thread_time_row *worker =
            g_hash_table_lookup(times, &((struct worker_row *)row->workers->pdata[i])->tid);

        cpu_ns += worker ? worker->cpu_ns : 0;
        runnable_ns += worker ? worker->runnable_ns : 0;
    }
    if (row->failed_steals >= MANY && row->steals < row->failed_steals / 9 &&
        row->steal_ns > cpu_ns / 20)
        profile_add_finding(
            profile, "failing_steals", "info", row->failed_steals,
            "Over 90%% of the steals in %s fail, so its workers are short of tasks. "
            "Use fewer workers, or expose more work.",
            row->runtime);
    if (profile->cpus > 0 && row->workers->len > profile->cpus && runnable_ns > cpu_ns / 10)
        profile_add_finding(profile, "more_workers_than_cpus", "warning", row->workers->len,
                            "%u workers of %s share %" PRId64 " CPU%s, and wait for their turn. "
                            "Use no more workers than CPUs.",
                            row->workers->len, row->runtime, profile->cpus,
                            profile->cpus == 1 ? "" : "s");
}

void collect_scheduler_advice(struct profile *profile)
{
    g_autoptr(GHashTable) times = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < profile->thread_times->len; i++) {
        struct thread_time_row *row = profile->thread_times->pdata[i];

        g_hash_table_insert(times, &row->tid, row);
    }
    for (guint i = 0; i < profile->schedulers->len; i++) {
        advise_on_parallelism(profile, profile->schedulers->pdata[i]);
        advise_on_lengths(profile, profile->schedulers->pdata[i]);
        advise_on_workers(profile, profile->schedulers->pdata[i], times);
    }
}
