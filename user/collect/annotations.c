/* What the program itself names and times: ROCTx ranges, and intervals between HIP events. */
#include "collect/collection.h"
#include "probe/skeleton.h"

#define MAX_RANGE_DEPTH 256

struct range {
    struct range_totals totals;
    GPtrArray *children;
};

struct annotations {
    struct collection *collection;
    GHashTable *ranges; /* by path; the root's is 0 */
    GHashTable *timers; /* by name */
};

static void free_range(void *range)
{
    g_ptr_array_unref(((struct range *)range)->children);
    g_free(range);
}

static struct range *range_at(const struct annotations *annotations, uint64_t path)
{
    struct range *range = g_hash_table_lookup(annotations->ranges, GSIZE_TO_POINTER(path));

    if (!range) {
        range = g_new0(struct range, 1);
        range->children = g_ptr_array_new();
        g_hash_table_insert(annotations->ranges, GSIZE_TO_POINTER(path), range);
    }
    return range;
}

static void add_range(const void *key, const void *value, void *annotations)
{
    const struct range_totals *totals = value;
    struct range *range = range_at(annotations, ((const struct range_key *)key)->path);

    /* A thread that only stopped a range has its time, but not its name. */
    if (totals->name && !range->totals.name) {
        range->totals.name = totals->name;
        range->totals.kind = totals->kind;
        g_ptr_array_add(range_at(annotations, totals->parent)->children, range);
    }
    range->totals.count += totals->count;
    range->totals.total_ns += totals->total_ns;
    range->totals.launches += totals->launches;
}

static void close_open_range(const void *key G_GNUC_UNUSED, const void *value, void *context)
{
    const struct open_range *open = value;
    const struct annotations *annotations = context;

    range_at(annotations, open->path)->totals.total_ns +=
        MAX(annotations->collection->end_ns, open->start_ns) - open->start_ns;
}

static int longest_first(const void *left, const void *right)
{
    const struct range *a = *(void *const *)left, *b = *(void *const *)right;

    return (a->totals.total_ns < b->totals.total_ns) - (a->totals.total_ns > b->totals.total_ns);
}

/* Lists each range before those inside it. Returns their launches. */
static int64_t list_children(const struct collection *collection, const struct range *parent,
                             int depth)
{
    static const char *const kinds[] = {"range", "started", "mark"};
    int64_t launches = 0;

    g_ptr_array_sort(parent->children, longest_first);
    for (guint i = 0; i < parent->children->len; i++) {
        const struct range *range = parent->children->pdata[i];
        struct range_row *row = record_append(collection->profile->ranges, &range_schema);

        row->name = g_strdup(name_by_hash(collection->names, range->totals.name));
        row->kind = g_strdup(kinds[range->totals.kind]);
        row->depth = depth;
        row->count = (int64_t)range->totals.count;
        if (range->totals.kind != RANGE_MARK)
            row->total_ns = (int64_t)range->totals.total_ns;
        if (range->totals.kind != RANGE_NESTED)
            continue;
        /* Pushes that are never popped can nest without end. */
        row->launches = depth < MAX_RANGE_DEPTH || !range->children->len
                            ? add_figures((int64_t)range->totals.launches,
                                          list_children(collection, range, depth + 1))
                            : NOT_MEASURED;
        launches = add_figures(launches, row->launches);
    }
    return launches;
}

static void add_timer(const void *timer_key, const void *value, void *context)
{
    const struct timer_key *key = timer_key;
    const struct timer_totals *totals = value;
    const struct annotations *annotations = context;
    const char *name = name_of_caller(annotations->collection->names, key->image, key->caller).name;
    struct timer_row *row = g_hash_table_lookup(annotations->timers, name);

    if (!row) {
        row = record_append(annotations->collection->profile->gpu_timers, &timer_schema);
        *row = (struct timer_row){g_strdup(name), 0, 0};
        g_hash_table_insert(annotations->timers, (void *)name, row);
    }
    row->count += (int64_t)totals->count;
    row->device_ns += (int64_t)totals->ns;
}

void collect_annotations(struct collection *collection)
{
    g_autoptr(GHashTable) ranges = g_hash_table_new_full(NULL, NULL, NULL, free_range);
    g_autoptr(GHashTable) timers = g_hash_table_new(NULL, NULL);
    struct annotations annotations = {collection, ranges, timers};
    int *failure = &collection->failure;

    map_for_each(collection->bpf->maps.ranges, add_range, &annotations, failure);
    map_for_each(collection->bpf->maps.open_ranges, close_open_range, &annotations, failure);
    map_for_each(collection->bpf->maps.timers, add_timer, &annotations, failure);
    list_children(collection, range_at(&annotations, 0), 1);
}
