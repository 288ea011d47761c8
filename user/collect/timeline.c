/* The newest single events, and how busy each device was. */
#include "collect/collection.h"
#include "numbers.h"

static int by_thread_and_start(const void *left, const void *right)
{
    const struct event *a = *(void *const *)left, *b = *(void *const *)right;

    return a->tid != b->tid ? (a->tid > b->tid) - (a->tid < b->tid)
                            : compare_u64(&a->start_ns, &b->start_ns);
}

/* The launches and transfers among the calls, in that order. */
static GPtrArray *list_senders(const struct collection *collection, const GArray *events)
{
    GPtrArray *senders = g_ptr_array_new();

    for (guint i = 0; i < events->len; i++) {
        struct event *event = &g_array_index(events, struct event, i);
        const struct function *function =
            event->kind == EVENT_CALL ? function_numbered(collection, event->code) : NULL;

        if (function &&
            (function->call.role == ROLE_LAUNCH || function->call.role == ROLE_TRANSFER))
            g_ptr_array_add(senders, event);
    }
    g_ptr_array_sort(senders, by_thread_and_start);
    return senders;
}

/* The call on the work's thread that holds the moment at which it was sent, or null. */
static const struct event *sender_of(const GPtrArray *senders, const struct work *work)
{
    const struct event *moment = &(struct event){.start_ns = work->called_ns, .tid = work->tid};
    guint low = 0, high = senders->len;

    while (low < high) {
        const guint middle = low + (high - low) / 2;

        if (by_thread_and_start(&senders->pdata[middle], &moment) <= 0)
            low = middle + 1;
        else
            high = middle;
    }

    const struct event *call = low ? senders->pdata[low - 1] : NULL;

    return call && call->tid && call->tid == work->tid && call->end_ns >= work->called_ns ? call
                                                                                          : NULL;
}

static int earliest_first(const void *left, const void *right)
{
    const struct event_row *a = *(void *const *)left, *b = *(void *const *)right;

    return (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns)
               ?: (a->duration_ns < b->duration_ns) - (a->duration_ns > b->duration_ns);
}

static void describe_event(const struct collection *collection, const struct event *event,
                           struct event_row *row)
{
    const u64 run_start_ns = collection->discovery->tracer->times.start_ns;
    bool is_handle;

    row->pid = collection->profile->pid;
    row->start_ns = (int64_t)time_since(run_start_ns, event->start_ns);
    row->duration_ns = (int64_t)time_since(event->start_ns, event->end_ns);
    if (event->kind == EVENT_CALL) {
        row->kind = g_strdup("call");
        row->name = g_utf8_make_valid(function_numbered(collection, event->code)->name, -1);
        row->tid = event->tid;
        return;
    }
    row->kind = g_strdup(event->work.key.type == WORK_TRANSFER ? "transfer" : "kernel");
    row->name = g_strdup(name_of_work(collection->names, &event->work.key, &is_handle));
    row->device = g_strdup(name_of_device(collection->names, &event->work.key));
}

void collect_timeline(struct collection *collection)
{
    const struct history *history = collection->observer ? collection->observer->history : NULL;

    if (!history || !history->newest)
        return;

    const struct event *events = (const struct event *)history->newest->data;
    struct timeline *timeline = collection->profile->timeline = record_new(&timeline_schema);
    g_autoptr(GPtrArray) senders = list_senders(collection, history->newest);

    timeline->capacity = TIMELINE_CAPACITY;
    timeline->dropped =
        (int64_t)(history->events - history->newest->len + observer_missed(collection->observer));
    for (guint i = 0; i < history->newest->len; i++)
        describe_event(collection, &events[i], record_append(timeline->events, &event_schema));
    for (guint i = 0; i < history->newest->len; i++) {
        const struct event *call =
            events[i].kind == EVENT_RAN ? sender_of(senders, &events[i].work) : NULL;
        struct event_row **rows = (struct event_row **)timeline->events->pdata;

        if (call)
            rows[i]->command = rows[call - events]->command = call - events + 1;
    }
    g_ptr_array_sort(timeline->events, earliest_first);
}

void collect_devices(struct collection *collection)
{
    const GArray *devices = collection->observer ? collection->observer->history->devices : NULL;

    for (guint i = 0; devices && i < devices->len && !observer_missed(collection->observer); i++) {
        const struct used_device *device = &g_array_index(devices, struct used_device, i);
        const struct device_figures figures = device_use_so_far(device->use);

        if (device->use->is_incomplete)
            continue;

        struct device_row *row = record_append(collection->profile->devices, &device_schema);

        row->api = g_strdup(runtime_of_api(device->key.api)->id);
        row->device = g_strdup(name_of_device(collection->names, &device->key));
        row->busy_ns = (int64_t)figures.busy_ns;
        row->idle_ns = (int64_t)figures.idle_ns;
        row->idle_gaps = (int64_t)figures.idle_gaps;
        row->longest_idle_ns = (int64_t)figures.longest_idle_ns;
    }
}
