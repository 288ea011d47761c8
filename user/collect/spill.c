#include "collect/spill.h"

#include <bpf/bpf.h>

#include "probe/skeleton.h"

/* Past this, rows stay in the kernel, and what has no room there is counted as lost. */
#define MAX_SPILLED_BYTES (256 << 20)

struct rows {
    GByteArray *keys, *values;
};

/* By map, since that is all that a walk is given. */
static GHashTable *spilled;
static size_t spilled_bytes;

static void free_rows(void *pointer)
{
    struct rows *rows = pointer;

    spilled_bytes -= rows->keys->len + rows->values->len;
    g_byte_array_unref(rows->keys);
    g_byte_array_unref(rows->values);
    g_free(rows);
}

static struct rows *rows_of(const struct bpf_map *map)
{
    if (!spilled)
        spilled = g_hash_table_new_full(NULL, NULL, NULL, free_rows);
    if (!g_hash_table_contains(spilled, map))
        g_hash_table_insert(
            spilled, (void *)map,
            g_memdup2(&(struct rows){g_byte_array_new(), g_byte_array_new()}, sizeof(struct rows)));
    return g_hash_table_lookup(spilled, map);
}

struct selection {
    const struct bpf_map *map;
    size_t owner_offset; /* in the key */
    GHashTable *owners;
};

static void copy_if_ended(const void *key, const void *value, void *context)
{
    const struct selection *selection = context;

    if (!g_hash_table_contains(selection->owners, (const char *)key + selection->owner_offset))
        return;

    struct rows *rows = rows_of(selection->map);

    g_byte_array_append(rows->keys, key, bpf_map__key_size(selection->map));
    g_byte_array_append(rows->values, value, bpf_map__value_size(selection->map));
}

/* Only its owner writes to a row, so that of an ended thread stands still. */
static void spill_table(struct selection selection)
{
    const size_t key_size = bpf_map__key_size(selection.map),
                 value_size = bpf_map__value_size(selection.map);
    struct rows *rows = rows_of(selection.map);
    const size_t before = rows->keys->len / key_size;
    int failure;

    kernel_rows_for_each(selection.map, copy_if_ended, &selection, &failure);

    uint32_t count = rows->keys->len / key_size - before;

    if (count)
        bpf_map_delete_batch(bpf_map__fd(selection.map), rows->keys->data + before * key_size,
                             &count, NULL);
    /* One that is still in the kernel must not count twice. */
    g_byte_array_set_size(rows->keys, (before + count) * key_size);
    g_byte_array_set_size(rows->values, (before + count) * value_size);
    spilled_bytes += count * (key_size + value_size);
}

static gboolean is_same_thread(const void *left, const void *right)
{
    return memcmp(left, right, sizeof(struct thread_identity)) == 0;
}

void spill_ended_threads(struct tracer *tracer)
{
    const struct bpfprof_bpf *bpf = tracer->bpf;
    GArray *ended = tracer->ended_threads;

    if (ended->len < ENDED_THREADS_IN_BATCH)
        return;

    g_autoptr(GHashTable) serials = g_hash_table_new(g_int_hash, g_int_equal);
    g_autoptr(GHashTable) identities = g_hash_table_new(g_int64_hash, is_same_thread);
    const struct selection tables[] = {
        {bpf->maps.thread_times, 0, identities},
        {bpf->maps.thread_totals, 0, serials},
        {bpf->maps.call_stats, offsetof(struct call_key, thread), serials},
        {bpf->maps.histograms, offsetof(struct call_key, thread), serials},
        {bpf->maps.call_paths, offsetof(struct path_key, thread), serials},
        {bpf->maps.work_totals, offsetof(struct work_key, thread), serials},
        {bpf->maps.shapes, offsetof(struct shape_key, key.thread), serials},
        {bpf->maps.longest, offsetof(struct longest_key, thread), serials},
        {bpf->maps.evidence, offsetof(struct evidence_key, thread), serials},
        {bpf->maps.timers, offsetof(struct timer_key, thread), serials},
    };

    for (guint i = 0; i < ended->len; i++) {
        struct ended_thread *thread = &g_array_index(ended, struct ended_thread, i);

        g_hash_table_add(identities, &thread->identity);
        if (thread->has_serial)
            g_hash_table_add(serials, &thread->serial);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(tables) && spilled_bytes < MAX_SPILLED_BYTES; i++)
        if (g_hash_table_size(tables[i].owners))
            spill_table(tables[i]);
    g_array_set_size(ended, 0);
}

void spill_for_each(const struct bpf_map *map, map_visitor *visit, void *context)
{
    const struct rows *rows = spilled ? g_hash_table_lookup(spilled, map) : NULL;
    const size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);

    for (size_t i = 0; rows && i < rows->keys->len / key_size; i++)
        visit(rows->keys->data + i * key_size, rows->values->data + i * value_size, context);
}

void spill_forget(const struct tracer *tracer)
{
    for (struct bpf_map *map = NULL;
         spilled && (map = bpf_object__next_map(tracer->bpf->obj, map));)
        g_hash_table_remove(spilled, map);
}
