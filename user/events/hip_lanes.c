#include "events/hip_lanes.h"

#include "command_types.h"

#define STREAM_OF_EACH_THREAD 2

struct stream {
    u64 handle, device;
    u32 tid;
};

struct lane {
    struct stream stream;
    GQueue commands;
};

struct hip_lanes {
    GHashTable *by_name;  /* -> array of struct lane, of which none is empty */
    GHashTable *shuffled; /* the arrays whose commands may have been taken out of turn */
                          /* Learned from the records that only one lane fits. */
    GHashTable *streams;  /* by the record's device and queue */
    GHashTable *devices;  /* by the record's, which is the driver's number */
};

static void free_lane(void *lane)
{
    g_queue_clear_full(&((struct lane *)lane)->commands, g_free);
    g_free(lane);
}

struct hip_lanes *hip_lanes_new(void)
{
    const struct hip_lanes lanes = {
        g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref),
        g_hash_table_new(NULL, NULL), g_hash_table_new_full(NULL, NULL, NULL, g_free),
        g_hash_table_new(NULL, NULL)};

    return g_memdup2(&lanes, sizeof(lanes));
}

void hip_lanes_free(struct hip_lanes *lanes)
{
    g_hash_table_unref(lanes->by_name);
    g_hash_table_unref(lanes->shuffled);
    g_hash_table_unref(lanes->streams);
    g_hash_table_unref(lanes->devices);
    g_free(lanes);
}

static bool are_one_stream(const struct stream *a, const struct stream *b)
{
    return a->handle == b->handle && a->device == b->device && a->tid == b->tid;
}

void hip_lanes_add(struct hip_lanes *lanes, u64 name, struct hip_command *command)
{
    const struct work *work = &command->work;
    const struct stream stream = {work->geometry.queue, work->key.device,
                                  work->geometry.queue == STREAM_OF_EACH_THREAD ? work->tid : 0};
    GPtrArray *of_name = g_hash_table_lookup(lanes->by_name, GSIZE_TO_POINTER(name));
    guint i = 0;

    if (!of_name) {
        of_name = g_ptr_array_new_with_free_func(free_lane);
        g_hash_table_insert(lanes->by_name, GSIZE_TO_POINTER(name), of_name);
    }
    while (i < of_name->len &&
           !are_one_stream(&((struct lane *)of_name->pdata[i])->stream, &stream))
        i++;
    if (i == of_name->len)
        g_ptr_array_add(of_name, g_memdup2(&(struct lane){.stream = stream}, sizeof(struct lane)));
    g_queue_push_tail(&((struct lane *)of_name->pdata[i])->commands, command);
}

u64 hip_lanes_device(const struct hip_lanes *lanes, const struct event *record)
{
    return GPOINTER_TO_SIZE(
        g_hash_table_lookup(lanes->devices, GSIZE_TO_POINTER(record->work.key.device)));
}

static struct hip_command *oldest_in(const struct lane *lane)
{
    return lane->commands.head->data;
}

/* The runtime calls some copies between devices writes, and some from pinned memory copies. */
static bool kinds_agree(const struct work_key *key, const struct event *record)
{
    const u32 type = record->code - CL_COMMAND_NDRANGE_KERNEL;
    const u32 kind = type < sizeof(transfer_of_command) ? transfer_of_command[type] - 1 : 0;

    if (key->type != WORK_TRANSFER || kind == key->id)
        return true;
    return kind != TRANSFER_FILL && key->id != TRANSFER_FILL &&
           (kind != TRANSFER_READ || key->id != TRANSFER_WRITE) &&
           (kind != TRANSFER_WRITE || key->id != TRANSFER_READ);
}

struct hip_command *hip_lanes_take(struct hip_lanes *lanes, u64 name, const struct event *record,
                                   bool may_be_stray)
{
    GPtrArray *of_name = g_hash_table_lookup(lanes->by_name, GSIZE_TO_POINTER(name));
    void *queue = GSIZE_TO_POINTER(record->work.geometry.queue << 16 ^ record->work.key.device);
    const struct stream *usual_stream = g_hash_table_lookup(lanes->streams, queue);
    const u64 device = hip_lanes_device(lanes, record);
    struct lane *best = NULL, *usual = NULL;
    bool has_rivals = false, rivals_differ = false;
    bool is_doubtful = g_hash_table_contains(lanes->shuffled, of_name);

    for (guint i = 0; of_name && i < of_name->len; i++) {
        struct lane *lane = of_name->pdata[i];
        const struct hip_command *command = oldest_in(lane);

        if ((command->accepted_ns > record->start_ns && !is_doubtful) ||
            !kinds_agree(&command->work.key, record) ||
            (device && lane->stream.device && lane->stream.device != device))
            continue;
        if (usual_stream && are_one_stream(&lane->stream, usual_stream))
            usual = lane;
        has_rivals = best;
        rivals_differ |=
            best &&
            (best->stream.device != lane->stream.device ||
             (name <= COPIES_AND_FILLS && oldest_in(best)->work.key.id != command->work.key.id));
        if (!best || command->accepted_ns < oldest_in(best)->accepted_ns)
            best = lane;
    }
    if (!best || (may_be_stray && !usual))
        return NULL;
    best = usual ?: best;
    is_doubtful |= has_rivals && !usual;
    if (is_doubtful)
        g_hash_table_add(lanes->shuffled, of_name);
    if (!is_doubtful && !usual)
        g_hash_table_insert(lanes->streams, queue, g_memdup2(&best->stream, sizeof(best->stream)));
    if (!rivals_differ && !device && best->stream.device)
        g_hash_table_insert(lanes->devices, GSIZE_TO_POINTER(record->work.key.device),
                            GSIZE_TO_POINTER(best->stream.device));

    struct hip_command *command = g_queue_pop_head(&best->commands);

    command->is_doubtful = is_doubtful;
    command->counts &= usual || !rivals_differ;
    if (!best->commands.length)
        g_ptr_array_remove_fast(of_name, best);
    if (!of_name->len)
        g_hash_table_remove(lanes->shuffled, of_name);
    return command;
}
