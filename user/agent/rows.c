#include "agent/rows.h"

#include "probe/skeleton.h"

#define AS_TABLE_NAME(name) #name,
#define READ_TABLES (TABLE_evidence + 1)

static const char *const table_names[] = {FOR_EACH_AGENT_TABLE(AS_TABLE_NAME)};

struct agent_rows {
    struct rows_of_table {
        const struct bpf_map *map;
        size_t key_size, value_size;
        GPtrArray *rows; /* a key, and from the next word on its value */
        GHashTable *index;
    } tables[READ_TABLES];
};

struct agent_rows *agent_rows_new(const struct bpfprof_bpf *bpf)
{
    struct agent_rows *rows = g_new(struct agent_rows, 1);

    for (int i = 0; i < READ_TABLES; i++) {
        const struct bpf_map *map = bpf_object__find_map_by_name(bpf->obj, table_names[i]);

        rows->tables[i] =
            (struct rows_of_table){map, bpf_map__key_size(map), bpf_map__value_size(map),
                                   g_ptr_array_new_with_free_func(g_free),
                                   g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                         (GDestroyNotify)g_bytes_unref, NULL)};
    }
    return rows;
}

void agent_rows_free(struct agent_rows *rows)
{
    for (int i = 0; rows && i < READ_TABLES; i++) {
        g_hash_table_unref(rows->tables[i].index);
        g_ptr_array_unref(rows->tables[i].rows);
    }
    g_free(rows);
}

void agent_rows_add(struct agent_rows *rows, enum agent_table number, const void *key,
                    const void *value)
{
    const struct rows_of_table *table = &rows->tables[number];
    u64 *row = g_new(u64, WORDS_OF(table->key_size) + WORDS_OF(table->value_size));
    void *own_value = memcpy(row + WORDS_OF(table->key_size), value, table->value_size);

    g_ptr_array_add(table->rows, memcpy(row, key, table->key_size));
    g_hash_table_insert(table->index, g_bytes_new_static(row, table->key_size), own_value);
}

static const struct rows_of_table *table_of(const struct agent_rows *rows,
                                            const struct bpf_map *map)
{
    for (int i = 0; rows && i < READ_TABLES; i++)
        if (rows->tables[i].map == map)
            return &rows->tables[i];
    return NULL;
}

void agent_rows_for_each(const struct agent_rows *rows, const struct bpf_map *map,
                         row_visitor *visit, void *context)
{
    const struct rows_of_table *table = table_of(rows, map);

    for (guint i = 0; table && i < table->rows->len; i++)
        visit(table->rows->pdata[i], (u64 *)table->rows->pdata[i] + WORDS_OF(table->key_size),
              context);
}

bool find_in_either(const struct agent_rows *rows, const struct bpf_map *map, const void *key,
                    void *value)
{
    const struct rows_of_table *table = table_of(rows, map);
    g_autoptr(GBytes) identity = g_bytes_new_static(key, bpf_map__key_size(map));
    const void *found = table ? g_hash_table_lookup(table->index, identity) : NULL;

    if (found)
        return memcpy(value, found, table->value_size);
    return bpf_map__lookup_elem(map, key, bpf_map__key_size(map), value, bpf_map__value_size(map),
                                0) == 0;
}

bool is_sound_opencl_work(const struct work_key *key)
{
    return key->api == API_OPENCL && !key->capture && *(const u8 *)&key->named <= 1 &&
           (key->type == WORK_CL_KERNEL ||
            (key->type == WORK_TRANSFER && key->id < TRANSFER_KINDS));
}

/* A bool that holds anything else would be undefined. */
#define MEND(flag) (*(u8 *)&(flag) = *(u8 *)&(flag) != 0)

struct copying {
    const struct row_checks *checks;
    GHashTable *serials; /* the agent's -> those in the profile */
    GHashTable *depths;  /* of the paths so far */
    struct agent_rows *rows;
    enum agent_table table;
    u64 refused;
};

static bool renumber(const struct copying *copying, u32 *serial)
{
    void *known = NULL;
    const bool is_known =
        g_hash_table_lookup_extended(copying->serials, GUINT_TO_POINTER(*serial), NULL, &known);

    *serial = GPOINTER_TO_UINT(known);
    return is_known;
}

static bool take_thread(const struct copying *copying, u32 *serial, struct thread_totals *totals)
{
    const struct row_checks *checks = copying->checks;
    void *tid = GUINT_TO_POINTER(totals->tid = checks->outer_tid(checks->context, totals->tid));
    void *known = GUINT_TO_POINTER(*serial);

    if (*serial < FIRST_AGENT_SERIAL || *serial > G_MAXINT32)
        return false;
    if (tid && !g_hash_table_lookup_extended(checks->serials, tid, NULL, &known))
        g_hash_table_insert(checks->serials, tid, known = GUINT_TO_POINTER(*serial));
    g_hash_table_insert(copying->serials, GUINT_TO_POINTER(*serial), known);
    return renumber(copying, serial);
}

/* A path that could not have come about might make a tree of any depth. */
static bool take_path(const struct copying *copying, u64 path, u64 parent, u16 function)
{
    const guint above =
        GPOINTER_TO_UINT(g_hash_table_lookup(copying->depths, GSIZE_TO_POINTER(parent)));

    if (function >= copying->checks->functions || path != path_into(parent, function) ||
        (parent && !above) || above >= MAX_RETURN_PROBES)
        return false;
    g_hash_table_insert(copying->depths, GSIZE_TO_POINTER(path), GUINT_TO_POINTER(above + 1));
    return true;
}

static bool take_frame(const struct copying *copying, struct frame *frame)
{
    MEND(frame->is_hidden);
    MEND(frame->is_counted);
    MEND(frame->time.recursive);
    frame->may_end_unseen = false;
    return frame->is_hidden ||
           (g_hash_table_contains(copying->depths, GSIZE_TO_POINTER(frame->path)) &&
            take_path(copying, frame->path, frame->parent_path, frame->function));
}

static bool take_open_calls(const struct copying *copying, struct live_thread *thread)
{
    struct call_stack *stack = &thread->stack;

    stack->unwinds = stack->has_wall_time_only = false;
    thread->latest = (struct clocks){.wall_ns = MEND(thread->has_died) ? thread->latest.wall_ns
                                                                       : copying->checks->now_ns};
    thread->has_died = true; /* so that its stack is not searched */
    return renumber(copying, &stack->thread) && stack->depth <= MAX_RETURN_PROBES &&
           (!stack->depth || take_frame(copying, &stack->top));
}

static bool take_longest(const struct copying *copying, const struct longest_key *key,
                         struct longest *kept)
{
    for (int i = 0; i < LONGEST_KEPT; i++) {
        if (kept->ns[i] && !is_sound_opencl_work(&kept->work[i].key))
            return false;
        MEND(kept->work[i].sized);
        kept->work[i].tid = copying->checks->outer_tid(copying->checks->context, kept->work[i].tid);
    }
    return key->source < TIME_SOURCES;
}

/* Checks whatever is used as an index, and turns the agent's numbers into the profile's. */
static bool take_row(const struct copying *copying, enum agent_table table, void *key, void *value)
{
    const guint functions = copying->checks->functions;
    struct call_key *call = key;
    struct path_key *path = key;
    struct path_totals *of_path = value;
    struct gpu_object *object = value;
    struct context_totals *context = value;
    const struct evidence_key *evidence = key;

    switch (table) {
    case TABLE_live_threads:
        return take_open_calls(copying, value);
    case TABLE_thread_totals:
        return take_thread(copying, key, value);
    case TABLE_frames:
        return take_frame(copying, value);
    case TABLE_call_stats:
        MEND(((struct call_stats *)value)->time.recursive);
        G_GNUC_FALLTHROUGH;
    case TABLE_histograms:
        return renumber(copying, &call->thread) && call->function < functions &&
               call->histogram_row < HISTOGRAM_BUCKETS / HISTOGRAM_ROW_SIZE;
    case TABLE_call_paths:
        MEND(of_path->is_known);
        MEND(of_path->time.recursive);
        return path->thread <= G_MAXUINT32 && renumber(copying, (u32 *)&path->thread) &&
               take_path(copying, path->path, of_path->parent, of_path->function);
    case TABLE_objects:
        MEND(object->created);
        return object->api == API_OPENCL && object->type < OBJECT_TYPES &&
               object->creator < functions;
    case TABLE_contexts:
        MEND(context->created);
        MEND(context->has_unsized_memory);
        return ((const struct context_key *)key)->api == API_OPENCL;
    case TABLE_work_totals:
    case TABLE_shapes:
        return is_sound_opencl_work(key);
    case TABLE_longest:
        return take_longest(copying, key, value);
    case TABLE_evidence:
        return evidence->kind <= EVIDENCE_REALLOCATION && evidence->function < functions;
    default:
        return table == TABLE_names;
    }
}

void agent_memory_for_each(const volatile struct agent_memory *memory, enum agent_table table,
                           size_t key_size, size_t value_size, row_visitor *visit, void *context)
{
    const size_t size = (WORDS_OF(key_size) + WORDS_OF(value_size)) * sizeof(u64);
    const u32 end = MIN(memory->lines_used, AGENT_LINES);
    g_autofree u64 *words = g_malloc(size);

    for (u32 line = 1; line < end;) {
        const volatile struct agent_row *row =
            (const volatile struct agent_row *)memory->lines[line];
        const u16 lines = row->lines;

        if (row->table == table && *(const volatile u8 *)&row->is_live &&
            sizeof(*row) + size <= (size_t)(end - line) * AGENT_LINE_SIZE)
            visit(memcpy(words, (const u64 *)row->words, size), words + WORDS_OF(key_size),
                  context);
        line += MAX(lines, 1);
    }
}

static void read_row(const void *key, const void *value, void *context)
{
    struct copying *copying = context;

    if (take_row(copying, copying->table, (void *)key, (void *)value))
        agent_rows_add(copying->rows, copying->table, key, value);
    else
        copying->refused++;
}

u64 agent_rows_read(struct agent_rows *rows, const volatile struct agent_memory *memory,
                    const struct row_checks *checks)
{
    g_autoptr(GHashTable) serials = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) depths = g_hash_table_new(NULL, NULL);
    struct copying copying = {checks, serials, depths, .rows = rows};

    for (; copying.table < READ_TABLES; copying.table++)
        agent_memory_for_each(memory, copying.table, rows->tables[copying.table].key_size,
                              rows->tables[copying.table].value_size, read_row, &copying);
    return copying.refused;
}
