/* Each function's figures, for each thread and overall. */
#include "collect/collection.h"
#include "probe/skeleton.h"
#include "profile/statistics.h"

#define ALL_THREADS UINT32_MAX

struct tally {
    uint64_t key; /* first, for g_int64_hash */
    struct call_stats stats;
    uint64_t open_calls;
    GArray *buckets;
};

struct tallies {
    GHashTable *table;
    uint64_t end_ns;
};

static void free_tally(void *tally)
{
    g_array_unref(((struct tally *)tally)->buckets);
    g_free(tally);
}

static struct tally *tally_of(const struct tallies *tallies, uint32_t thread, uint16_t function)
{
    uint64_t key = (uint64_t)thread << 16 | function;
    struct tally *tally = g_hash_table_lookup(tallies->table, &key);

    if (!tally) {
        tally = g_new0(struct tally, 1);
        tally->key = key;
        tally->buckets = g_array_new(false, false, sizeof(struct bucket_count));
        g_hash_table_add(tallies->table, tally);
    }
    return tally;
}

static void add_stats(const struct tallies *tallies, const struct call_key *key,
                      const struct call_stats *stats, uint64_t open_calls)
{
    const uint32_t threads[] = {key->thread, ALL_THREADS};

    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        struct tally *tally = tally_of(tallies, threads[i], key->function);

        call_stats_merge(&tally->stats, stats);
        tally->open_calls += open_calls;
    }
}

static void add_finished_calls(const void *key, const void *value, void *tallies)
{
    add_stats(tallies, key, value, 0);
}

/* A call that never returned has run until its thread died, or until the end. */
static void close_open_calls(const void *identity G_GNUC_UNUSED, const void *value, void *context)
{
    const struct tallies *tallies = context;
    struct live_thread thread = *(const struct live_thread *)value;
    uint64_t end_ns = MIN(thread.died_ns ?: UINT64_MAX, tallies->end_ns);

    for (const struct frame *top; (top = shadow_stack_top(&thread.stack));) {
        struct call_key key = {thread.serial, top->function, 0};
        struct call_stats stats = {0};

        /* A handler that was already running may have read the clock after the end. */
        end_ns = MAX(end_ns, top->start_ns + top->child_ns);
        call_stats_add_time(&stats, shadow_stack_pop(&thread.stack, end_ns));
        add_stats(tallies, &key, &stats, 1);
    }
}

static void add_histogram_row(const void *row_key, const void *value, void *tallies)
{
    const struct call_key *key = row_key;

    append_buckets(tally_of(tallies, key->thread, key->function)->buckets, key->histogram_row,
                   value);
    append_buckets(tally_of(tallies, ALL_THREADS, key->function)->buckets, key->histogram_row,
                   value);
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
    row->total_ns = add_figures(row->total_ns, calls->total_ns);
}

static void add_function_row(void *key G_GNUC_UNUSED, void *value, void *context)
{
    const struct collection *collection = context;
    const struct tally *tally = value;
    const struct function *function = function_numbered(collection, (uint16_t)tally->key);
    const struct thread_row *thread =
        g_hash_table_lookup(collection->threads, GUINT_TO_POINTER(tally->key >> 16));
    struct function_row *row = record_append(
        thread ? thread->functions : collection->profile->functions, &function_schema);

    row->name = g_utf8_make_valid(function->name, -1);
    row->api = g_strdup(runtime_of_api(function->call.api)->id);
    row->open_calls = (int64_t)tally->open_calls;
    describe_calls(row, &tally->stats, tally->buckets);
    if (!thread && function->call.role == ROLE_WAIT)
        add_wait(collection->profile->waits, &function->call, row);
}

void collect_calls(struct collection *collection)
{
    g_autoptr(GHashTable) table =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_tally);
    struct tallies tallies = {table, collection->end_ns};
    int *failure = &collection->failure;

    map_for_each(collection->bpf->maps.call_stats, add_finished_calls, &tallies, failure);
    map_for_each(collection->bpf->maps.live_threads, close_open_calls, &tallies, failure);
    map_for_each(collection->bpf->maps.histograms, add_histogram_row, &tallies, failure);
    g_hash_table_foreach(table, add_function_row, collection);
}
