#include "agent/observer.h"

#include <sys/mman.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "each.h"
#include "probe/skeleton.h"
#include "target/proc_files.h"

#define READING_INTERVAL_NS 20000000
#define MOST_BELIEVED (1ULL << 47) /* of a count, so that sums of them stay positive */
#define MOST_THREADS 131072

static bool has_own_pid_namespace(const struct process *process)
{
    g_autofree char *ids = status_field(process, "NSpid");

    return strchr(ids, '\t');
}

struct observer *observer_new(struct discovery *discovery)
{
    const struct bpfprof_bpf *bpf = discovery->tracer->bpf;
    const u64 size = bpf->rodata->event_log_size;

    if (!size)
        return NULL;

    const struct timespec interval = {.tv_nsec = READING_INTERVAL_NS};
    struct observer observer = {discovery, history_new(discovery->wishes->timeline),
                                .log = {mmap(NULL, size * sizeof(struct event), PROT_READ,
                                             MAP_SHARED, bpf_map__fd(bpf->maps.event_log), 0),
                                        &bpf->bss->events_logged, .size = size},
                                -1};

    if (observer.log.slots == MAP_FAILED)
        g_error("the log of events can't be mapped");
    if (discovery->wishes->agent) {
        observer.agent = agent_new(discovery, observer.history);
        observer.timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);
        timerfd_settime(observer.timer, 0, &(struct itimerspec){interval, interval}, NULL);
        if (has_own_pid_namespace(discovery->process))
            observer.tids = g_hash_table_new(NULL, NULL);
    }
    return g_memdup2(&observer, sizeof(observer));
}

void observer_free(struct observer *observer)
{
    if (!observer)
        return;
    agent_free(observer->agent);
    history_free(observer->history);
    munmap((void *)observer->log.slots, observer->log.size * sizeof(struct event));
    close(observer->timer);
    g_clear_pointer(&observer->tids, g_hash_table_unref);
    g_free(observer);
}

void observer_follow_counting(const struct observer *observer)
{
    if (observer && observer->agent)
        agent_follow_counting(observer->agent);
}

static void learn_tids(const struct observer *observer)
{
    const struct process *process = observer->discovery->process;
    g_autoptr(GArray) tids = list_threads(process);

    for (guint i = 0; i < tids->len && g_hash_table_size(observer->tids) < MOST_THREADS; i++) {
        const pid_t tid = g_array_index(tids, pid_t, i);
        g_autofree char *status = thread_file(process, tid, "status");

        if (status)
            g_hash_table_insert(observer->tids, GSIZE_TO_POINTER(last_number_of(status, "NSpid")),
                                GINT_TO_POINTER(tid));
    }
}

/* 0 if no thread has had the id. */
static u32 outer_tid(void *context, u32 tid)
{
    struct observer *observer = context;
    u32 ended = 0;

    if (!observer->tids || !tid)
        return tid;
    if (!observer->has_fresh_tids &&
        !g_hash_table_contains(observer->tids, GUINT_TO_POINTER(tid))) {
        observer->has_fresh_tids = true;
        learn_tids(observer);
    }
    if (!g_hash_table_contains(observer->tids, GUINT_TO_POINTER(tid)) &&
        find_in_either(NULL, observer->discovery->tracer->bpf->maps.ended_tids, &tid, &ended))
        g_hash_table_insert(observer->tids, GUINT_TO_POINTER(tid), GUINT_TO_POINTER(ended));
    return GPOINTER_TO_UINT(g_hash_table_lookup(observer->tids, GUINT_TO_POINTER(tid)));
}

/* Returns whether it made sense. */
static bool take_from_agent(struct observer *observer, const struct stay *stay, struct event *event)
{
    struct history *history = observer->history;
    const struct work_key *key = &event->work.key;

    event->tid = outer_tid(observer, event->tid);
    if (event->kind == EVENT_RAN)
        event->work.tid = event->tid;
    if (event->kind == EVENT_ACCEPTED || event->kind == EVENT_RECORDED) {
        if (stay->hip)
            hip_join_take(stay->hip, event);
        return true;
    }
    if (event->end_ns < event->start_ns)
        return false;
    if (event->kind == EVENT_CALL && event->code < observer->discovery->catalog->functions->len) {
        history_keep(history, event);
        return true;
    }

    struct device_use *use =
        event->kind >= EVENT_RAN && event->kind <= EVENT_UNTIMED && is_sound_opencl_work(key)
            ? history_device(history, key->device, key)
            : NULL;

    if (use && event->kind == EVENT_RAN) {
        device_use_add(use, event->start_ns, event->end_ns);
        history_keep(history, event);
    } else if (use && event->kind == EVENT_BUSY) {
        for (int i = 0; i < MIN(event->code, PACKED_INTERVALS); i++) {
            const struct interval *interval = &event->packed.intervals[i];

            device_use_add(use, event->start_ns + interval->start_ns,
                           event->start_ns + MAX(interval->start_ns, interval->end_ns));
        }
    } else if (use) {
        use->is_incomplete = true;
        history->untimed[event->code % QUEUE_VERDICTS]++;
    }
    return use;
}

static void read_logs(struct observer *observer, bool awaits)
{
    const GPtrArray *stays = observer->agent ? observer->agent->stays : NULL;
    struct stay *last = stays && stays->len ? stays->pdata[stays->len - 1] : NULL;
    /* Taken first, so that the kernel's log holds the call behind each of these events. */
    const u64 agents_end = last ? *last->log.logged : 0, end = *observer->log.logged;
    struct event event;

    observer->has_fresh_tids = false;
    while (reader_next(&observer->log, end, awaits, &event)) {
        if (event.kind <= EVENT_RAN)
            history_keep(observer->history, &event);
        else if (last && last->hip)
            hip_join_take(last->hip, &event);
    }
    for (guint i = 0; last && observer->log.next == end && i < stays->len; i++) {
        struct stay *stay = stays->pdata[i];
        const u64 its_end = stay == last ? agents_end : *stay->log.logged;

        while (reader_next(&stay->log, its_end, awaits && stay == last, &event)) {
            if (stay->hip)
                stay->hip->has_lost_track |= observer->log.missed || stay->log.missed;
            observer->nonsense += !take_from_agent(observer, stay, &event);
        }
    }
}

void observer_read(struct observer *observer)
{
    u64 expirations;

    if (observer && read(observer->timer, &expirations, sizeof(expirations)) > 0)
        read_logs(observer, true);
}

void observer_finish(struct observer *observer)
{
    if (!observer)
        return;
    if (observer->agent) {
        read_logs(observer, true);
        agent_finish(observer->agent);
    }
    read_logs(observer, false);
}

u64 observer_missed(const struct observer *observer)
{
    u64 missed = observer->log.missed;

    for (guint i = 0; observer->agent && i < observer->agent->stays->len; i++)
        missed +=
            MIN(((const struct stay *)observer->agent->stays->pdata[i])->log.missed, MOST_BELIEVED);
    return missed;
}

static void add_hip_rows(struct agent_rows *rows, const struct hip_join *join)
{
    GHashTableIter each;
    void *key, *totals;

    for (g_hash_table_iter_init(&each, join->totals); g_hash_table_iter_next(&each, &key, &totals);)
        agent_rows_add(rows, TABLE_work_totals, g_bytes_get_data(key, NULL), totals);
    for (u16 of_transfers = 0; of_transfers < 2; of_transfers++)
        agent_rows_add(rows, TABLE_longest, &(struct longest_key){0, SOURCE_AGENT, of_transfers},
                       &join->longest[of_transfers]);
}

struct agent_rows *observer_copy_rows(struct observer *observer, GHashTable *serials,
                                      u64 lost[LOSS_CAUSES])
{
    read_logs(observer, true);
    if (!observer->agent)
        return NULL;

    const struct discovery *discovery = observer->discovery;
    const struct row_checks checks = {discovery->catalog->functions->len,
                                      discovery->tracer->times.end_ns, serials, outer_tid,
                                      observer};
    struct agent_rows *rows = agent_rows_new(discovery->tracer->bpf);

    lost[LOST_EVENT_LOG_FULL] += observer_missed(observer);
    lost[LOST_AGENT_NONSENSE] += observer->nonsense;
    FOR_EACH_ROW(stay, stay, observer->agent->stays) {
        const volatile struct agent_memory *memory = stay->session->memory;

        lost[LOST_AGENT_NONSENSE] += agent_rows_read(rows, memory, &checks);
        for (int cause = 0; cause < LOSS_CAUSES; cause++)
            lost[cause] += MIN(memory->lost[cause], MOST_BELIEVED);
        discovery->tracer->bpf->bss->gpu.discarded_memory[API_OPENCL] |=
            *(const volatile u8 *)&memory->gpu.discarded_memory[API_OPENCL] != 0;
        if (stay->hip)
            add_hip_rows(rows, stay->hip);
    }
    return rows;
}
