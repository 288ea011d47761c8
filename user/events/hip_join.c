#include "events/hip_join.h"

#include "command_types.h"

#define GRAPH_KERNEL CL_COMMAND_TASK
#define MARKER 0x11fe
#define MOST_ROWS 262144
#define MOST_WAITING (1 << 20)

struct call {
    struct hip_command command;
    u64 returned_ns; /* 0 while it is under way */
    bool has_command;
};

static void free_calls(void *calls)
{
    g_queue_free_full(calls, g_free);
}

struct hip_join *hip_join_new(enum hip_records records, const struct process *process,
                              struct history *history)
{
    const struct hip_join join = {
        records,
        history,
        process,
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free),
        .calls = g_hash_table_new_full(NULL, NULL, NULL, free_calls),
        g_hash_table_new_full(NULL, NULL, NULL, g_free),
        hip_lanes_new(),
        .names = g_hash_table_new(NULL, NULL),
        hip_stubs_new(process),
    };

    return g_memdup2(&join, sizeof(join));
}

void hip_join_free(struct hip_join *join)
{
    if (!join)
        return;
    g_hash_table_unref(join->totals);
    g_hash_table_unref(join->calls);
    g_hash_table_unref(join->by_id);
    g_hash_table_unref(join->names);
    hip_lanes_free(join->lanes);
    hip_stubs_free(join->stubs);
    g_free(join->last_graph);
    g_free(join);
}

static u64 hash_of_name(const char *name)
{
    u64 hash = 0;

    for (size_t length = NAME_PIECE_SIZE; length == NAME_PIECE_SIZE; name += length) {
        u64 words[NAME_PIECE_SIZE / sizeof(u64)] = {0};

        length = strnlen(name, NAME_PIECE_SIZE);
        hash = hash_name_piece(hash, memcpy(words, name, length));
    }
    return hash;
}

/* 0 for a kernel whose name is not known. */
static u64 lane_name(struct hip_join *join, const struct work_key *key)
{
    void *handle = GSIZE_TO_POINTER(key->id), *hash;

    if (key->type == WORK_TRANSFER)
        return COPIES_AND_FILLS;
    if (key->named || key->type != WORK_HIP_STUB)
        return key->named ? key->id : 0;
    if (!g_hash_table_lookup_extended(join->names, handle, NULL, &hash)) {
        const char *name = hip_stubs_name(join->stubs, key->image, key->id);

        hash = GSIZE_TO_POINTER(name ? hash_of_name(name) : 0);
        g_hash_table_insert(join->names, handle, hash);
    }
    return GPOINTER_TO_SIZE(hash);
}

static void note_call(struct hip_join *join, const struct event *sent)
{
    GQueue *calls = g_hash_table_lookup(join->calls, GUINT_TO_POINTER(sent->tid));
    const struct call call = {{sent->work, sent->end_ns, .counts = sent->code}, .returned_ns = 0};
    const u64 device = sent->work.key.device;

    if (!calls)
        g_hash_table_insert(join->calls, GUINT_TO_POINTER(sent->tid), calls = g_queue_new());
    /* Calls that make no command must not pile up. */
    if (calls->length == TIMELINE_LOG_SIZE)
        g_free(g_queue_pop_head(calls));
    g_queue_push_tail(calls, g_memdup2(&call, sizeof(call)));
    if (sent->work.key.type == WORK_HIP_GRAPH) {
        g_free(join->last_graph);
        join->last_graph = g_memdup2(&call.command, sizeof(call.command));
    }
    if (device && device <= sizeof(u64) * CHAR_BIT)
        join->devices_in_use |= 1ULL << (device - 1);
}

/* A call that is only captured has a return and no sending. */
static void note_return(const struct hip_join *join, const struct event *returned)
{
    GQueue *calls = g_hash_table_lookup(join->calls, GUINT_TO_POINTER(returned->tid));
    struct call *call = calls ? g_queue_peek_tail(calls) : NULL;

    if (call && !call->returned_ns)
        call->returned_ns = returned->end_ns;
}

/* The thread's last launch or transfer before a moment, unless that is known to have returned. */
static struct call *call_at(const struct hip_join *join, u32 tid, u64 ns)
{
    GQueue *calls = g_hash_table_lookup(join->calls, GUINT_TO_POINTER(tid));

    while (calls && calls->length > 1 &&
           ((const struct call *)calls->head->next->data)->command.called_ns <= ns)
        g_free(g_queue_pop_head(calls));

    struct call *call = calls ? g_queue_peek_head(calls) : NULL;

    return call && call->command.called_ns <= ns && (!call->returned_ns || call->returned_ns >= ns)
               ? call
               : NULL;
}

static void note_command(struct hip_join *join, const struct event *accepted)
{
    struct call *call = call_at(join, accepted->tid, accepted->end_ns);
    const bool by_id = join->records == RECORDS_WITH_IDS;
    const enum work_type type = call ? call->command.work.key.type : 0;

    if (!call || (!by_id && (type == WORK_HIP_GRAPH ||
                             (type == WORK_TRANSFER) != (accepted->code == HIP_COPY))))
        return;
    /* The runtime may ask about one launch many times, and about earlier ones that end in it. */
    if (!by_id && type != WORK_TRANSFER && call->has_command)
        return;
    call->has_command = true;

    struct hip_command *command = g_memdup2(&call->command, sizeof(*command));

    command->accepted_ns = accepted->end_ns;
    call->command.is_later_part = !by_id && type == WORK_TRANSFER;
    join->has_lost_track |= ++join->waiting > MOST_WAITING;
    if (by_id)
        g_hash_table_insert(join->by_id, GSIZE_TO_POINTER(accepted->correlation), command);
    else
        hip_lanes_add(join->lanes, lane_name(join, &command->work.key), command);
}

static struct work_totals *totals_of(const struct hip_join *join, struct work_key key)
{
    key.thread = 0;

    g_autoptr(GBytes) identity = g_bytes_new(&key, sizeof(key));
    struct work_totals *totals = g_hash_table_lookup(join->totals, identity);

    if (!totals) {
        totals = g_new0(struct work_totals, 1);
        g_hash_table_insert(join->totals, g_bytes_ref(identity), totals);
    }
    return totals;
}

static void count_time(struct hip_join *join, struct hip_command *command, const struct event *ran)
{
    struct work *work = &command->work;
    struct work_totals *totals = totals_of(join, work->key);
    const u64 ns = ran->end_ns - ran->start_ns;

    if (command->is_later_part) {
        totals->timed[SOURCE_AGENT].sum_ns += ns;
        return;
    }
    durations_add(&totals->timed[SOURCE_AGENT], ns);
    /* Another launch's delay may be negative, but they cancel in the sum. */
    if (work->key.type != WORK_GRAPH_KERNEL)
        delay_add(totals, command->is_doubtful ? ran->start_ns - work->called_ns
                                               : time_since(work->called_ns, ran->start_ns));
    totals->doubtful_delays += command->is_doubtful;
    if (command->is_doubtful)
        *work = (struct work){.key = work->key};
    longest_add(&join->longest[work->key.type == WORK_TRANSFER], work, ns);
}

/* Such a kernel has had no call of its own. */
static struct hip_command *graph_kernel(struct hip_join *join, const struct event *record)
{
    if (!join->last_graph || !join->last_graph->counts || !record->work.key.id)
        return NULL;

    struct hip_command *command = g_memdup2(join->last_graph, sizeof(*command));
    struct work_key *key = &command->work.key;

    *key =
        (struct work_key){record->work.key.id, hip_lanes_device(join->lanes, record) ?: key->device,
                          .image = key->image, API_HIP,
                          WORK_GRAPH_KERNEL,   true};
    key->context = key->device;
    command->work = (struct work){*key, .called_ns = command->work.called_ns};
    totals_of(join, *key)->count++;
    return command;
}

static struct hip_command *command_of(struct hip_join *join, const struct event *record)
{
    const bool is_late = join->stopped_ns && record->start_ns > join->stopped_ns;
    struct hip_command *command = NULL;

    if (join->records == RECORDS_WITH_IDS)
        g_hash_table_steal_extended(join->by_id, GSIZE_TO_POINTER(record->correlation), NULL,
                                    (void **)&command);
    else if (record->code == CL_COMMAND_NDRANGE_KERNEL)
        command = hip_lanes_take(join->lanes, record->work.key.id, record, is_late)
                      ?: hip_lanes_take(join->lanes, 0, record, is_late);
    else if (record->code != GRAPH_KERNEL && record->code != MARKER)
        command = hip_lanes_take(join->lanes, COPIES_AND_FILLS, record, is_late);
    join->waiting -= command != NULL;
    return command || is_late ? command : graph_kernel(join, record);
}

/* With ids, any command that a call makes is joined to it. */
static bool is_calls_own(struct hip_join *join, struct hip_command *command,
                         const struct event *record)
{
    const bool is_kernel = record->code == CL_COMMAND_NDRANGE_KERNEL;
    const enum work_type type = command->work.key.type;

    if (join->records != RECORDS_WITH_IDS)
        return true;
    join->untimed_graph_kernels += is_kernel && type == WORK_HIP_GRAPH;
    if (type == WORK_HIP_GRAPH || is_kernel == (type == WORK_TRANSFER))
        return false;
    /* The parts of a transfer run one after another. */
    command->is_later_part = type == WORK_TRANSFER && join->last_transfer_ns == command->called_ns;
    if (type == WORK_TRANSFER)
        join->last_transfer_ns = command->called_ns;
    return true;
}

static void note_record(struct hip_join *join, const struct event *record)
{
    g_autofree struct hip_command *command = command_of(join, record);

    if (!command || record->code == MARKER || (!command->counts && !command->is_doubtful))
        return;

    const u64 paused_ns = command->called_ns - command->work.called_ns;
    struct event ran = {
        .start_ns = record->start_ns - paused_ns, record->end_ns - paused_ns, .kind = EVENT_RAN};
    struct work_key on_device = command->work.key;

    on_device.device = join->records == RECORDS_WITH_IDS ? record->work.key.device
                                                         : hip_lanes_device(join->lanes, record);

    struct device_use *use = history_device(join->history, record->work.key.device, &on_device);
    const bool is_wrong = record->code == GRAPH_KERNEL && join->records == RECORDS_WRONG_FOR_GRAPHS;

    join->untimed_graph_kernels += is_wrong;
    if (!use || is_wrong || record->end_ns < record->start_ns || !record->start_ns) {
        if (use)
            use->is_incomplete = true;
        return;
    }
    device_use_add(use, ran.start_ns, ran.end_ns);
    if (!command->counts || !is_calls_own(join, command, record))
        return;
    count_time(join, command, &ran);
    ran.work = command->work;
    history_keep(join->history, &ran);
}

void hip_join_take(struct hip_join *join, const struct event *event)
{
    join->has_lost_track |= g_hash_table_size(join->totals) > MOST_ROWS;
    if (join->has_lost_track)
        return;
    switch (event->kind) {
    case EVENT_SENT:
        note_call(join, event);
        break;
    case EVENT_RETURNED:
        note_return(join, event);
        break;
    case EVENT_ACCEPTED:
        note_command(join, event);
        break;
    default:
        note_record(join, event);
    }
}
