#include "report/tracks.h"

#include <inttypes.h>

#include "report/units.h"

#define MAX_LANES 32

struct placing {
    GPtrArray *tracks;
    GHashTable *by_key, *thread_names, *launches, *throttled;
};

static void free_track(void *track)
{
    g_free(((struct track *)track)->name);
    g_free(track);
}

static char *key_of(int64_t pid, int64_t id)
{
    return g_strdup_printf("%" PRId64 " %" PRId64, pid, id);
}

static bool is_call(const struct event_row *row)
{
    return g_str_equal(row->kind, "call");
}

/* Takes the key and the name. */
static struct track *add_track(const struct placing *placing, char *key, char *name, int64_t pid,
                               int64_t tid)
{
    struct track *track = g_new(struct track, 1);

    *track = (struct track){printable(name), MAX(pid, 0), MAX(tid, 0), placing->tracks->len, 0};
    g_free(name);
    g_ptr_array_add(placing->tracks, track);
    g_hash_table_insert(placing->by_key, key, track);
    return track;
}

static struct track *thread_track(const struct placing *placing, const struct event_row *row)
{
    g_autofree char *key = key_of(row->pid, row->tid);
    const char *name = g_hash_table_lookup(placing->thread_names, key);

    return g_hash_table_lookup(placing->by_key, key)
               ?: add_track(placing, g_strdup(key),
                            g_strdup_printf("%s %" PRId64, name ?: "thread", row->tid), row->pid,
                            row->tid);
}

/* Commands of different queues overlap without nesting, which one track can't show. */
static struct track *device_track(const struct placing *placing, const struct event_row *row)
{
    for (int lane = 1;; lane++) {
        g_autofree char *name =
            g_strdup_printf(lane > 1 ? "device %s (%d)" : "device %s", row->device ?: "?", lane);
        g_autofree char *key = g_strdup_printf("%" PRId64 " %s", row->pid, name);
        struct track *track = g_hash_table_lookup(placing->by_key, key);

        if (!track)
            return add_track(placing, g_steal_pointer(&key), g_steal_pointer(&name), row->pid,
                             FIRST_DEVICE_TID + placing->tracks->len);
        if (track->end_ns <= row->start_ns || lane == MAX_LANES)
            return track;
    }
}

static void place(const struct placing *placing, const struct event_row *row, GPtrArray *events)
{
    struct placed_event *event = g_new(struct placed_event, 1);
    struct track *track = is_call(row) ? thread_track(placing, row) : device_track(placing, row);

    *event = (struct placed_event){row, track, NULL, events->len,
                                   g_hash_table_contains(placing->throttled, row->name)};
    track->end_ns = row->start_ns + row->duration_ns;
    g_ptr_array_add(events, event);
    if (is_call(row) && row->command >= 0)
        g_hash_table_insert(placing->launches, key_of(row->pid, row->command), event);
}

struct tracks tracks_of(const struct profile *profile)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) launches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) throttled = g_hash_table_new(g_str_hash, g_str_equal);
    const struct tracks result = {g_ptr_array_new_with_free_func(free_track),
                                  g_ptr_array_new_with_free_func(g_free)};
    const struct placing placing = {result.tracks, by_key, names, launches, throttled};

    if (!profile->timeline)
        return result;
    FOR_EACH_ROW(thread_row, thread, profile->threads)
        g_hash_table_insert(names, key_of(thread->pid, thread->tid), thread->name);
    FOR_EACH_ROW(function_row, row, profile->functions)
        if (row->throttled)
            g_hash_table_add(throttled, row->name);
    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        if (row->throttled)
            g_hash_table_add(throttled, row->name);
    FOR_EACH_ROW(transfer_row, row, profile->transfers)
        if (row->throttled)
            g_hash_table_add(throttled, row->kind);
    FOR_EACH_ROW(event_row, row, profile->timeline->events)
        if (add_figures(row->start_ns, row->duration_ns) >= 0)
            place(&placing, row, result.events);
    FOR_EACH_ROW(placed_event, event, result.events) {
        g_autofree char *key =
            is_call(event->row) ? NULL : key_of(event->row->pid, event->row->command);

        event->launch = key ? g_hash_table_lookup(launches, key) : NULL;
    }
    return result;
}

void tracks_clear(struct tracks *tracks)
{
    g_ptr_array_unref(tracks->tracks);
    g_ptr_array_unref(tracks->events);
}

char *timeline_extent(const struct timeline *timeline)
{
    if (!timeline)
        return g_strdup("No events were kept. That takes --timeline.");

    g_autofree char *kept = format_count_of(timeline->events->len, "event", "events");
    g_autofree char *capacity = format_count(timeline->capacity);
    g_autofree char *dropped = format_count(timeline->dropped);

    if (timeline->dropped > 0)
        return g_strdup_printf("The newest %s, of at most %s; %s others were dropped.", kept,
                               capacity, dropped);
    return g_strdup_printf("%s, of at most %s%s.", kept, capacity,
                           timeline->dropped ? "" : "; none were dropped");
}
