/* Launches and transfers, summed by name and device: overall, and for each context. */
#include "collect/collection.h"
#include "probe/skeleton.h"

struct entry {
    struct work_key key;
    struct work_totals totals;
};

struct summing {
    struct collection *collection;
    GHashTable *tallies; /* by identity */
    GPtrArray *of_contexts;
    GHashTable *recorded;   /* capture -> array of struct entry */
    GArray *replays;        /* struct entry */
    bool has_graph_records; /* which count a replay's kernels better than its capture does */
};

static void add_totals(struct work_totals *into, const struct work_totals *from, u64 times)
{
    for (size_t i = 0; i < offsetof(struct work_totals, timed) / sizeof(u64); i++)
        ((u64 *)into)[i] += ((const u64 *)from)[i] * times;
    /* Only what is replayed comes several times, and that is never timed. */
    for (int source = 0; source < DEVICE_TIME_SOURCES; source++)
        durations_merge(&into->timed[source], &from->timed[source]);
    into->max_delay_ns = MAX(into->max_delay_ns, from->max_delay_ns);
}

static void add_to_lists(struct summing *summing, const struct entry *entry, u64 times)
{
    struct collection *collection = summing->collection;
    const struct work_key *key = &entry->key;
    struct context_row *context = context_of(collection, key->api, key->context);
    bool transfer = key->type == WORK_TRANSFER, is_handle;
    const char *name = name_of_work(collection->names, key, &is_handle);
    GPtrArray *lists[] = {transfer ? collection->profile->transfers : collection->profile->kernels,
                          transfer ? context->transfers : context->kernels};

    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        char *identity = g_strdup_printf("%p %p %d %llx", (void *)lists[i], (void *)name, key->api,
                                         transfer ? 0 : key->device);
        struct work_tally *tally = g_hash_table_lookup(summing->tallies, identity);

        if (!tally) {
            tally = g_new(struct work_tally, 1);
            *tally = (struct work_tally){*key, name, is_handle, .list = lists[i]};
            g_ptr_array_add(i ? summing->of_contexts : collection->tallies, tally);
        }
        g_hash_table_insert(summing->tallies, identity, tally);
        add_totals(&tally->totals, &entry->totals, times);
    }
}

static void sort_out(const void *key, const void *totals, void *context)
{
    struct entry entry = {*(const struct work_key *)key, *(const struct work_totals *)totals};
    struct summing *summing = context;
    void *capture = GUINT_TO_POINTER(entry.key.capture);

    if (capture) {
        if (!g_hash_table_contains(summing->recorded, capture))
            g_hash_table_insert(summing->recorded, capture,
                                g_array_new(false, false, sizeof(entry)));
        /* The time of recording is not spent again in each replay, and nothing waits in one. */
        entry.totals.host_ns = entry.totals.blocking = entry.totals.blocking_in_order = 0;
        g_array_append_val(g_hash_table_lookup(summing->recorded, capture), entry);
    } else if (entry.key.type == WORK_HIP_GRAPH && entry.key.named) {
        g_array_append_val(summing->replays, entry);
    } else {
        summing->has_graph_records |= entry.key.type == WORK_GRAPH_KERNEL;
        add_to_lists(summing, &entry, 1);
    }
}

static void add_replays(struct summing *summing, const struct entry *replay)
{
    const GArray *recorded =
        g_hash_table_lookup(summing->recorded, GSIZE_TO_POINTER(replay->key.id));

    for (guint i = 0; recorded && i < recorded->len; i++) {
        const struct entry *entry = &g_array_index(recorded, struct entry, i);

        if (!summing->has_graph_records || entry->key.type == WORK_TRANSFER)
            add_to_lists(summing, entry, replay->totals.count);
    }
}

/* From the source that covers the most commands. */
static const struct durations *choose_device_time(const struct work_totals *totals, int64_t *ns,
                                                  int64_t *count, char **source)
{
    enum time_source best = SOURCE_AGENT;

    for (enum time_source other = best + 1; other < DEVICE_TIME_SOURCES; other++)
        if (totals->timed[other].count > totals->timed[best].count)
            best = other;
    *count = (int64_t)totals->timed[best].count;
    if (*count) {
        *ns = (int64_t)totals->timed[best].sum_ns;
        *source = g_strdup(time_source_names[best]);
    }
    return &totals->timed[best];
}

static void add_row(void *work_tally, void *context)
{
    const struct collection *collection = context;
    const struct work_tally *tally = work_tally;
    const struct work_totals *totals = &tally->totals;
    bool throttled =
        tally->key.api == API_OPENCL && collection->bpf->bss->meters[SUBJECT_DEVICE_TIMES].is_off;
    char *api = g_strdup(runtime_of_api(tally->key.api)->id);

    if (tally->key.type == WORK_TRANSFER) {
        struct transfer_row *row = record_append(tally->list, &transfer_schema);

        row->api = api;
        row->throttled = throttled;
        row->kind = g_strdup(tally->name);
        row->count = (int64_t)totals->count;
        row->blocking_count = (int64_t)totals->blocking;
        row->bytes = totals->sized == totals->count ? (int64_t)totals->bytes : NOT_MEASURED;
        row->host_ns = (int64_t)totals->host_ns;
        choose_device_time(totals, &row->device_ns, &row->timed_count, &row->device_time_source);
    } else {
        struct kernel_row *row = record_append(tally->list, &kernel_schema);

        row->api = api;
        row->throttled = throttled;
        row->name = g_strdup(tally->name);
        row->device = g_strdup(name_of_device(collection->names, &tally->key));
        row->launches = (int64_t)totals->count;
        row->host_ns = (int64_t)totals->host_ns;

        const struct durations *timed = choose_device_time(
            totals, &row->device_ns, &row->timed_launches, &row->device_time_source);

        if (timed->count) {
            row->device_min_ns = (int64_t)timed->min_ns;
            row->device_max_ns = (int64_t)timed->max_ns;
        }
        if (timed->count && totals->delays == timed->count) {
            row->start_delay_ns = MAX((int64_t)totals->delay_ns, NOT_MEASURED);
            if (!totals->doubtful_delays)
                row->max_start_delay_ns = (int64_t)totals->max_delay_ns;
        }
    }
}

void collect_work(struct collection *collection)
{
    g_autoptr(GHashTable) tallies = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) of_contexts = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) recorded =
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    g_autoptr(GArray) replays = g_array_new(false, false, sizeof(struct entry));
    struct summing summing = {collection, tallies, of_contexts, recorded, replays, false};

    table_for_each(collection, collection->bpf->maps.work_totals, sort_out, &summing);
    for (guint i = 0; i < replays->len; i++)
        add_replays(&summing, &g_array_index(replays, struct entry, i));
    g_ptr_array_foreach(collection->tallies, add_row, collection);
    g_ptr_array_foreach(of_contexts, add_row, collection);
}
