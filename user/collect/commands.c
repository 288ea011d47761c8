/* The shapes of launches, and the longest single kernels and transfers. */
#include "collect/collection.h"
#include "probe/skeleton.h"

const char *const time_source_names[TIME_SOURCES] = {
    [SOURCE_AGENT] = DEVICE_TIME_FROM_AGENT,
    [SOURCE_POCL] = DEVICE_TIME_FROM_POCL,
    [SOURCE_PROGRAM] = "clGetEventProfilingInfo",
    [SOURCE_HOST] = "host",
};

static char *sizes_text(u64 x, u64 y, u64 z)
{
    return x ? g_strdup_printf("%llux%llux%llu", x, y, z) : NULL;
}

static void describe(struct command_row *row, struct names *names, const struct work_key *key,
                     const struct geometry *geometry)
{
    bool is_handle;

    row->name = g_strdup(name_of_work(names, key, &is_handle));
    row->api = g_strdup(runtime_of_api(key->api)->id);
    row->context = context_id(key->api, key->context);
    row->device = g_strdup(name_of_device(names, key));
    row->queue = g_strdup_printf("0x%llx", geometry->queue);
    row->grid = sizes_text(geometry->grid[0], geometry->grid[1], geometry->grid[2]);
    row->block = sizes_text(geometry->block[0], geometry->block[1], geometry->block[2]);
    if (key->api == API_HIP && key->type != WORK_TRANSFER)
        row->shared_bytes = geometry->shared_bytes;
}

struct shapes {
    struct collection *collection;
    GHashTable *rows; /* by the key's bytes, less what differs only by thread */
};

static void add_shape(const void *shape_key, const void *count, void *context)
{
    struct shape_key shape = *(const struct shape_key *)shape_key;
    struct shapes *shapes = context;

    if (shape.key.capture)
        return;
    shape.key.thread = 0;

    g_autoptr(GBytes) identity = g_bytes_new(&shape, sizeof(shape));
    struct command_row *row = g_hash_table_lookup(shapes->rows, identity);

    if (!row) {
        row = record_append(shapes->collection->profile->launch_shapes, &shape_schema);
        describe(row, shapes->collection->names, &shape.key, &shape.geometry);
        row->launches = 0;
        g_hash_table_insert(shapes->rows, g_bytes_ref(identity), row);
    }
    row->launches += *(const int64_t *)count;
}

struct candidate {
    struct work work;
    u64 ns;
    enum time_source source;
};

static void add_candidates(const void *longest_key, const void *value, void *candidates)
{
    const struct longest_key *key = longest_key;
    const struct longest *kept = value;

    for (int i = 0; i < LONGEST_KEPT; i++) {
        struct candidate candidate = {kept->work[i], kept->ns[i], key->source};

        if (candidate.ns)
            g_array_append_val(candidates, candidate);
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;

    return (a->ns < b->ns) - (a->ns > b->ns);
}

/* One command can be timed in several ways, so each API's list takes only its best source. */
static void choose_longest(struct collection *collection, const GArray *candidates, bool transfers,
                           GPtrArray *list)
{
    enum time_source best[GPU_APIS] = {TIME_SOURCES, TIME_SOURCES, TIME_SOURCES};
    const struct candidate *first = (const struct candidate *)candidates->data;

    for (guint i = 0; i < candidates->len; i++)
        if ((first[i].work.key.type == WORK_TRANSFER) == transfers)
            best[first[i].work.key.api] = MIN(best[first[i].work.key.api], first[i].source);
    for (guint i = 0; i < candidates->len && list->len < LONGEST_KEPT; i++) {
        const struct work *work = &first[i].work;

        if ((work->key.type == WORK_TRANSFER) != transfers ||
            first[i].source != best[work->key.api])
            continue;

        struct command_row *row = record_append(list, &longest_schema);

        describe(row, collection->names, &work->key, &work->geometry);
        row->tid = work->tid ?: (int64_t)NOT_MEASURED;
        row->call_index = (int64_t)work->call_index ?: NOT_MEASURED;
        row->bytes = work->sized ? (int64_t)work->bytes : NOT_MEASURED;
        row->duration_ns = (int64_t)first[i].ns;
        row->time_source = g_strdup(time_source_names[first[i].source]);
    }
}

void collect_commands(struct collection *collection)
{
    g_autoptr(GHashTable) rows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
    g_autoptr(GArray) candidates = g_array_new(false, false, sizeof(struct candidate));

    table_for_each(collection, collection->bpf->maps.shapes, add_shape,
                   &(struct shapes){collection, rows});
    table_for_each(collection, collection->bpf->maps.longest, add_candidates, candidates);
    g_array_sort(candidates, longest_first);
    choose_longest(collection, candidates, false, collection->profile->longest_kernels);
    choose_longest(collection, candidates, true, collection->profile->longest_transfers);
}
