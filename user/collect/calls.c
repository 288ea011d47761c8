/* Each function's figures, for each thread and overall. */
#include "collect/call_tallies.h"
#include "probe/skeleton.h"

static void free_tally(void *tally)
{
    g_array_unref(((struct tally *)tally)->buckets);
    g_free(tally);
}

struct tally *tally_of(const struct tallies *tallies, uint32_t thread, uint16_t function)
{
    uint64_t key = (uint64_t)thread << 16 | function;
    struct tally *tally = g_hash_table_lookup(tallies->functions, &key);

    if (!tally) {
        tally = g_new0(struct tally, 1);
        tally->key = key;
        tally->buckets = g_array_new(false, false, sizeof(struct bucket_count));
        g_hash_table_add(tallies->functions, tally);
    }
    return tally;
}

void tally_calls(const struct tallies *tallies, uint32_t thread, uint16_t function,
                 const struct call_stats *stats, uint64_t open_calls)
{
    const uint32_t threads[] = {thread, ALL_THREADS};

    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        struct tally *tally = tally_of(tallies, threads[i], function);

        call_stats_merge(&tally->stats, stats);
        tally->open_calls += open_calls;
    }
}

static void add_ended_calls(const void *call_key, const void *stats, void *tallies)
{
    const struct call_key *key = call_key;

    tally_calls(tallies, key->thread, key->function, stats, 0);
}

static void add_histogram_row(const void *row_key, const void *row, void *tallies)
{
    const struct call_key *key = row_key;

    append_buckets(tally_of(tallies, key->thread, key->function)->buckets, key->histogram_row, row);
    append_buckets(tally_of(tallies, ALL_THREADS, key->function)->buckets, key->histogram_row, row);
}

static void add_wait(GPtrArray *waits, const struct api_call *call,
                     const struct function_row *calls)
{
    static const char *const kinds[WAIT_KINDS] = {"device", "queue", "event"};
    struct wait_row *row = NULL;

    for (guint i = 0; i < waits->len && !row; i++) {
        struct wait_row *known = waits->pdata[i];

        if (g_str_equal(known->api, calls->api) && g_str_equal(known->kind, kinds[call->kind]))
            row = known;
    }
    if (!row) {
        row = record_append(waits, &wait_schema);
        *row = (struct wait_row){g_strdup(calls->api), g_strdup(kinds[call->kind]), 0, 0};
    }
    row->count += calls->calls;
    row->total_ns = add_figures(row->total_ns, calls->time.total_ns);
}

struct time_figures describe_time(const struct call_time *time, const struct function *function)
{
    struct time_figures figures = {
        .total_ns = (int64_t)time->elapsed_ns,
        .self_ns = (int64_t)time->self_ns,
        .wait_ns = (int64_t)(time->blocked_ns + time->runnable_ns),
        .blocked_ns = (int64_t)time->blocked_ns,
        .runnable_ns = (int64_t)time->runnable_ns,
        .cpu_ns = (int64_t)time->cpu_ns,
    };

    /* Negative on a thread that ended only the inner calls of a fiber's recursion. */
    figures.child_ns = MAX(figures.total_ns - figures.self_ns - figures.wait_ns, NOT_MEASURED);
    if (function->is_go || function->has_wall_time_only)
        figures.wait_ns = figures.blocked_ns = figures.runnable_ns = figures.cpu_ns = NOT_MEASURED;
    return figures;
}

static void add_function_row(void *key G_GNUC_UNUSED, void *value, void *context)
{
    const struct collection *collection = context;
    const struct tally *tally = value;

    if ((uint16_t)tally->key >= MAX_FUNCTIONS)
        return;

    const struct function *function = function_numbered(collection, (uint16_t)tally->key);
    const struct thread_row *thread =
        g_hash_table_lookup(collection->threads, GUINT_TO_POINTER(tally->key >> 16));

    /* While the run goes on, a thread may have come since they were listed. */
    if (!thread && tally->key >> 16 != ALL_THREADS)
        return;

    struct function_row *row = record_append(
        thread ? thread->functions : collection->profile->functions, &function_schema);

    row->name = g_utf8_make_valid(function->name, -1);
    row->api = function->is_api ? g_strdup(runtime_of_api(function->call.api)->id) : NULL;
    row->object = thread ? NULL : g_utf8_make_valid(function->object->path, -1);
    row->calls = (int64_t)tally->stats.calls;
    row->open_calls = (int64_t)tally->open_calls;
    row->unwound_calls = (int64_t)tally->stats.unwound;
    row->recursive = tally->stats.time.recursive;
    row->throttled = collection->bpf->bss->meters[function->number].is_off;
    if (tally->stats.finished.count || tally->stats.time.elapsed_ns || row->open_calls)
        row->time = describe_time(&tally->stats.time, function);
    describe_durations(&row->finished, &tally->stats.finished, tally->buckets,
                       !collection->profile->lost.by_cause[LOST_HISTOGRAM_FULL]);
    if (!thread && function->call.role == ROLE_WAIT)
        add_wait(collection->profile->waits, &function->call, row);
}

void collect_calls(struct collection *collection)
{
    g_autoptr(GHashTable) functions =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_tally);
    g_autoptr(GHashTable) paths = paths_new();
    struct tallies tallies = {collection, functions, paths};

    table_for_each(collection, collection->bpf->maps.call_stats, add_ended_calls, &tallies);
    table_for_each(collection, collection->bpf->maps.histograms, add_histogram_row, &tallies);
    tally_paths(&tallies);
    tally_open_calls(&tallies);
    g_hash_table_foreach(functions, add_function_row, collection);
    collect_trees(&tallies);
    collect_ticks(&tallies);
}
