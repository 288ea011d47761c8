/* Each scheduler's workers, and whom they robbed. */
#include "collect/collection.h"
#include "probe/skeleton.h"
#include "profile/statistics.h"

struct scheduler_tally {
    struct collection *collection;
    enum scheduler scheduler;
    unsigned measures;
    struct scheduler_row *row;
    struct durations lengths;
    GArray *buckets;
    GHashTable *without_victim; /* thread id -> steals */
};

/* A figure is known only if every copy of the runtime gives it. */
static const struct runtime *find_measures(const GArray *sightings, struct scheduler_tally *tally)
{
    const struct runtime *runtime = NULL;
    unsigned in_all = ~0U, in_any = 0;

    for (guint i = 0; i < sightings->len; i++) {
        const struct sighting *sighting = &g_array_index(sightings, struct sighting, i);

        if (sighting->runtime->kind == RUNTIME_SCHEDULER &&
            sighting->runtime->scheduler == tally->scheduler) {
            runtime = sighting->runtime;
            in_all &= sighting->measures;
            in_any |= sighting->measures;
        }
    }
    /* The user's functions may be spread over files, and only the steal function has swaps. */
    tally->measures = in_all | (runtime == &custom_runtime ? in_any & MEASURES_SWAPS : 0);
    return runtime;
}

static int64_t if_measured(const struct scheduler_tally *tally, unsigned measures, uint64_t figure)
{
    return (tally->measures & measures) == measures ? (int64_t)figure : NOT_MEASURED;
}

static struct thread_row *thread_of(const struct scheduler_tally *tally, struct worker_key key)
{
    return key.scheduler == tally->scheduler
               ? g_hash_table_lookup(tally->collection->threads, GUINT_TO_POINTER(key.thread))
               : NULL;
}

static void add_without_victim(const struct scheduler_tally *tally, int64_t thief, int64_t steals)
{
    void *key = GSIZE_TO_POINTER(thief);
    size_t before = GPOINTER_TO_SIZE(g_hash_table_lookup(tally->without_victim, key));

    g_hash_table_insert(tally->without_victim, key, GSIZE_TO_POINTER(before + steals));
}

static void add_worker(const void *key, const void *value, void *context)
{
    const struct worker_totals *totals = value;
    struct scheduler_tally *tally = context;
    struct thread_row *thread = thread_of(tally, *(const struct worker_key *)key);

    if (!thread)
        return;

    struct worker_row *row = record_append(tally->row->workers, &worker_schema);

    *row = (struct worker_row){
        thread->tid,
        g_strdup(thread->name),
        if_measured(tally, MEASURES_STEALS, totals->steals),
        if_measured(tally, MEASURES_STEALS, totals->failed_steals),
        if_measured(tally, MEASURES_STEALS | MEASURES_SWAPS, totals->cas_ops),
        if_measured(tally, MEASURES_STEALS, totals->steal_ns),
        if_measured(tally, MEASURES_TASKS, totals->tasks),
        if_measured(tally, MEASURES_TASKS, totals->migrated_tasks),
    };
    if (row->steals >= 0) {
        thread->steals += row->steals;
        thread->failed_steals += row->failed_steals;
        add_without_victim(tally, row->tid, row->steals);
    }
    durations_merge(&tally->lengths, &totals->task_lengths);
    if (tally->measures & MEASURES_SPAN)
        tally->row->probe_ns = MAX(tally->row->probe_ns, 0) + (int64_t)totals->probe_ns;
}

static void add_matrix_cell(GPtrArray *matrix, int64_t thief, int64_t victim, int64_t steals)
{
    *(struct steal_row *)record_append(matrix, &steal_schema) =
        (struct steal_row){thief, victim, steals};
}

static void add_known_victim(const void *steal_key, const void *value, void *context)
{
    const struct steal_key *key = steal_key;
    const struct scheduler_tally *tally = context;
    const struct thread_row *thief = thread_of(tally, key->thief);
    int64_t steals = *(const int64_t *)value;

    if (!thief || !(tally->measures & MEASURES_STEALS))
        return;
    add_matrix_cell(tally->row->steal_matrix, thief->tid, key->victim, steals);
    add_without_victim(tally, thief->tid, -steals);
}

static void add_unknown_victim(void *thief, void *steals, void *matrix)
{
    if (steals)
        add_matrix_cell(matrix, (int64_t)GPOINTER_TO_SIZE(thief), NOT_MEASURED,
                        (int64_t)GPOINTER_TO_SIZE(steals));
}

static void add_length_row(const void *length_key, const void *value, void *context)
{
    const struct task_length_key *key = length_key;
    const struct scheduler_tally *tally = context;

    if (key->worker.scheduler == tally->scheduler)
        append_buckets(tally->buckets, key->histogram_row, value);
}

static int64_t sum_if(const struct scheduler_tally *tally, unsigned measures, size_t offset)
{
    return if_measured(tally, measures, sum_of_rows(tally->row->workers, offset));
}

static void collect_scheduler(struct scheduler_tally *tally)
{
    struct collection *collection = tally->collection;
    struct scheduler_row *row = tally->row;

    map_for_each(collection->bpf->maps.worker_totals, add_worker, tally, &collection->failure);
    map_for_each(collection->bpf->maps.steal_matrix, add_known_victim, tally, &collection->failure);
    g_hash_table_foreach(tally->without_victim, add_unknown_victim, row->steal_matrix);
#define SUM_WORKERS(member, measures)                                                              \
    row->member = sum_if(tally, measures, offsetof(struct worker_row, member))
    SUM_WORKERS(steals, MEASURES_STEALS);
    SUM_WORKERS(failed_steals, MEASURES_STEALS);
    SUM_WORKERS(cas_ops, MEASURES_STEALS | MEASURES_SWAPS);
    SUM_WORKERS(steal_ns, MEASURES_STEALS);
    SUM_WORKERS(tasks, MEASURES_TASKS);
    SUM_WORKERS(migrated_tasks, MEASURES_TASKS);
    row->throttled = tally->scheduler == SCHEDULER_LIBGOMP &&
                     collection->bpf->bss->meters[SUBJECT_MIGRATIONS].is_off;
    if (tally->measures & MEASURES_SPAN) {
        map_for_each(collection->bpf->maps.task_lengths, add_length_row, tally,
                     &collection->failure);
        describe_durations(&row->task_lengths, &tally->lengths, tally->buckets,
                           !collection->profile->lost.by_cause[LOST_HISTOGRAM_FULL]);
        collect_regions(collection, tally->scheduler, row);
    } else if (collection->discovery->wishes->tasks) {
        row->span_unknown = g_strdup("its tasks can't be traced");
    }
}

void collect_schedulers(struct collection *collection)
{
    const GPtrArray *threads = collection->profile->threads;
    bool has_steals = false, lacks_steals = false;

    for (enum scheduler scheduler = 0; scheduler < SCHEDULERS; scheduler++) {
        g_autoptr(GArray) buckets = g_array_new(false, false, sizeof(struct bucket_count));
        g_autoptr(GHashTable) without_victim = g_hash_table_new(NULL, NULL);
        struct scheduler_tally tally = {collection, scheduler, .buckets = buckets, without_victim};
        const struct runtime *runtime = find_measures(collection->discovery->sightings, &tally);

        if (!runtime)
            continue;
        tally.row = record_append(collection->profile->schedulers, &scheduler_schema);
        tally.row->runtime = g_strdup(runtime->id);
        collect_scheduler(&tally);
        has_steals |= tally.row->steals >= 0;
        lacks_steals |= tally.row->steals < 0 && runtime != &libgomp_runtime;
    }
    for (guint i = 0; (!has_steals || lacks_steals) && i < threads->len; i++) {
        struct thread_row *thread = threads->pdata[i];

        thread->steals = thread->failed_steals = NOT_MEASURED;
    }
}
