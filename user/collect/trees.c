/* Each thread's call tree, and how deep it goes. */
#include "collect/call_tallies.h"
#include "numbers.h"
#include "probe/skeleton.h"

struct path {
    struct path_key key;
    struct path_totals totals;
    GPtrArray *children; /* null if there are none */
    bool has_parent;
};

static guint hash_key(const void *key)
{
    return (guint)(((const struct path_key *)key)->path >> 20) +
           (guint)((const struct path_key *)key)->thread;
}

static gboolean are_equal_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct path_key)) == 0;
}

static void free_path(void *path)
{
    g_clear_pointer(&((struct path *)path)->children, g_ptr_array_unref);
    g_free(path);
}

GHashTable *paths_new(void)
{
    return g_hash_table_new_full(hash_key, are_equal_keys, NULL, free_path);
}

static struct path *path_at(const struct tallies *tallies, struct path_key key)
{
    struct path *path = g_hash_table_lookup(tallies->paths, &key);

    if (!path) {
        path = g_new0(struct path, 1);
        path->key = key;
        g_hash_table_add(tallies->paths, path);
    }
    return path;
}

void tally_path(const struct tallies *tallies, struct path_key key,
                const struct path_totals *totals)
{
    struct path_totals *sum = &path_at(tallies, key)->totals;

    sum->parent = totals->parent;
    sum->function = totals->function;
    sum->is_known = true;
    sum->calls += totals->calls;
    sum->open_calls += totals->open_calls;
    sum->time.recursive |= totals->time.recursive;
    call_time_add(&sum->time, &totals->time);
}

static void add_path(const void *key, const void *value, void *tallies)
{
    const struct path_totals *totals = value;

    /* The rest were only passed through in a pause. */
    if (totals->is_known && (totals->calls || totals->time.elapsed_ns))
        tally_path(tallies, *(const struct path_key *)key, totals);
}

void tally_paths(const struct tallies *tallies)
{
    table_for_each(tallies->collection, tallies->collection->bpf->maps.call_paths, add_path,
                   (void *)tallies);
}

/* A fiber may have made the outer calls on another thread. They appear here with no figures. */
static void link_to_root(const struct tallies *tallies, struct path *path,
                         GHashTable *on_any_thread)
{
    while (path->key.path && !path->has_parent) {
        const struct path *known = g_hash_table_lookup(on_any_thread, &path->totals.parent);
        struct path *parent =
            path_at(tallies, (struct path_key){known ? known->key.path : 0, path->key.thread});

        if (known && !parent->totals.is_known)
            parent->totals = (struct path_totals){
                known->totals.parent, .function = known->totals.function, .is_known = true};
        if (!parent->children)
            parent->children = g_ptr_array_new();
        g_ptr_array_add(parent->children, path);
        path->has_parent = true;
        path = parent;
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct path *a = *(void *const *)left, *b = *(void *const *)right;

    return compare_u64(&b->totals.time.elapsed_ns, &a->totals.time.elapsed_ns)
               ?: a->totals.function - b->totals.function;
}

static void list_children(const struct collection *collection, const struct path *parent,
                          int64_t depth, GPtrArray *tree)
{
    if (!parent->children)
        return;
    g_ptr_array_sort(parent->children, longest_first);
    FOR_EACH_ROW(path, path, parent->children) {
        const struct function *function = function_numbered(collection, path->totals.function);

        *(struct call_row *)record_append(tree, &call_schema) =
            (struct call_row){g_utf8_make_valid(function->name, -1),
                              depth,
                              (int64_t)path->totals.calls,
                              (int64_t)path->totals.open_calls,
                              describe_time(&path->totals.time, function),
                              path->totals.time.recursive,
                              collection->bpf->bss->meters[function->number].is_off};
        list_children(collection, path, depth + 1, tree);
    }
}

static void describe_depths(struct thread_row *thread)
{
    guint deepest = 0;

    for (guint i = 0; i < thread->tree->len; i++) {
        const struct call_row *call = thread->tree->pdata[i];

        if (call->depth > thread->depths->len) {
            *(struct depth_row *)record_append(thread->depths, &depth_schema) =
                (struct depth_row){call->depth, 0};
            deepest = i;
        }
        ((struct depth_row *)thread->depths->pdata[call->depth - 1])->calls += call->calls;
    }

    struct step_row *step = NULL;

    for (int64_t i = deepest, depth = thread->depths->len; depth > 0; i--) {
        const struct call_row *call = thread->tree->pdata[i];

        if (call->depth != depth)
            continue;
        if (!step || !g_str_equal(step->name, call->name)) {
            step = record_new(&step_schema);
            *step = (struct step_row){g_strdup(call->name), 0};
            g_ptr_array_insert(thread->deepest_path, 0, step);
        }
        step->times++;
        depth--;
    }
}

void collect_trees(const struct tallies *tallies)
{
    g_autoptr(GHashTable) on_any_thread = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GList) paths = g_hash_table_get_keys(tallies->paths);
    GHashTableIter threads;
    void *serial, *thread;

    for (const GList *entry = paths; entry; entry = entry->next)
        g_hash_table_insert(on_any_thread, &((struct path *)entry->data)->key.path, entry->data);
    for (const GList *entry = paths; entry; entry = entry->next)
        link_to_root(tallies, entry->data, on_any_thread);
    g_hash_table_iter_init(&threads, tallies->collection->threads);
    while (g_hash_table_iter_next(&threads, &serial, &thread)) {
        list_children(tallies->collection,
                      path_at(tallies, (struct path_key){0, GPOINTER_TO_UINT(serial)}), 1,
                      ((struct thread_row *)thread)->tree);
        describe_depths(thread);
    }
}
