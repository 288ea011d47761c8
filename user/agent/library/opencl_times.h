/*
 * Keeps each command's event until it has times. A thread reads those of its full batches as it
 * goes on, and the agent's own thread reads the rest.
 */
#pragma once

#include "opencl_platform.h"

#define BATCH_SIZE 64
#define MAX_BATCHES 4096
#define CL_EVENT_COMMAND_EXECUTION_STATUS 0x11d3
#define HARVESTER_SERIAL (~1U)

struct pending_work {
    const struct vendor *vendor;
    u64 event;
    u64 returned_ns;
    struct work work;
};

struct batch {
    struct batch *next;
    u32 first, end;
    struct pending_work pending[BATCH_SIZE];
};

/* How far a device's clock is ahead. */
TABLE(clock_offsets, struct address_key, s64, 1024);

/* What one pass over ended commands carries from each to the next, which is most often like it. */
struct harvest {
    u32 reader;
    struct work_totals *totals; /* these three are for the key in `busy` */
    struct longest *longest;
    s64 *clock_offset;
    struct event busy;
};

static void log_busy(struct harvest *harvest)
{
    struct event *busy = &harvest->busy;

    if (busy->code)
        log_event(EVENT_BUSY, 0, busy->code, busy->start_ns, busy->start_ns, 0, &busy->work);
    busy->code = 0;
}

ALWAYS_INLINE void note_busy(struct harvest *harvest, const struct work *work, u64 start_ns,
                             u64 end_ns)
{
    struct event *busy = &harvest->busy;

    if (session.memory->keeps_timeline || end_ns - start_ns > UINT32_MAX) {
        log_event(EVENT_RAN, work->tid, 0, start_ns, end_ns, 0, work);
        return;
    }
    if (busy->code == PACKED_INTERVALS || start_ns < busy->start_ns ||
        end_ns - busy->start_ns > UINT32_MAX)
        log_busy(harvest);
    if (!busy->code)
        busy->start_ns = start_ns;
    busy->packed.intervals[busy->code++] =
        (struct interval){start_ns - busy->start_ns, end_ns - busy->start_ns};
}

static void find_rows_of_work(struct harvest *harvest, const struct work_key *key)
{
    const struct address_key device = address_key(key->device);

    if (key->device != harvest->busy.packed.key.device)
        log_busy(harvest);
    harvest->busy.packed.key = *key;
    /* What was sent before a pause counts, also if its times are read in one. */
    harvest->totals = find_or_add(&work_totals, key, LOST_WORK_TABLE_FULL);
    harvest->longest = longest_of(key, SOURCE_AGENT);
    harvest->clock_offset = find_or_add(&clock_offsets, &device, LOST_DEVICE_TIME_TABLE_FULL);
}

/* A command was queued within its call. The offset moves only as far as it must for that to hold.
 */
ALWAYS_INLINE s64 clock_offset(s64 *kept, const struct pending_work *pending, u64 queued_ns)
{
    const s64 most = (s64)(queued_ns - pending->work.called_ns),
              least = (s64)(queued_ns - pending->returned_ns);
    const s64 offset = !kept || !*kept || *kept > most ? most : *kept < least ? least : *kept;

    if (kept && *kept != offset)
        *kept = offset;
    return offset;
}

ALWAYS_INLINE u64 time_of(const struct pending_work *pending, u32 moment)
{
    u64 ns;

    return GET_INFO(pending->vendor, GetEventProfilingInfo, pending->event, moment, &ns) ? ns : 0;
}

/* Returns whether the command is over. */
ALWAYS_INLINE bool read_times(struct pending_work *pending, struct harvest *harvest)
{
    struct work *work = &pending->work;
    u64 end_ns = time_of(pending, CL_PROFILING_COMMAND_END);
    int status = 0;

    if (!end_ns) {
        if (GET_INFO(pending->vendor, GetEventInfo, pending->event,
                     CL_EVENT_COMMAND_EXECUTION_STATUS, &status) &&
            status > 0)
            return false;
        end_ns = time_of(pending, CL_PROFILING_COMMAND_END);
    }

    const u64 start_ns = time_of(pending, CL_PROFILING_COMMAND_START),
              queued_ns = time_of(pending, CL_PROFILING_COMMAND_QUEUED);

    work->key.thread = harvest->reader;
    if (!harvest->totals ||
        !is_same_key(&work_totals, (const u64 *)&harvest->busy.packed.key, &work->key))
        find_rows_of_work(harvest, &work->key);

    const bool has_times = harvest->totals && start_ns && end_ns >= start_ns;

    if (has_times)
        durations_add(&harvest->totals->timed[SOURCE_AGENT], end_ns - start_ns);
    if (has_times && harvest->longest)
        longest_add(harvest->longest, work, end_ns - start_ns);
    if (has_times && queued_ns && queued_ns <= start_ns) {
        const s64 offset = clock_offset(harvest->clock_offset, pending, queued_ns);

        delay_add(harvest->totals, start_ns - queued_ns);
        note_busy(harvest, work, start_ns - offset, end_ns - offset);
    } else if (!status) {
        log_event(EVENT_UNTIMED, work->tid, QUEUE_TIMED, 0, 0, 0, work);
    }
    return true;
}

/* At the exit, a last release could wake parts of the vendor that are already gone. */
ALWAYS_INLINE void release_event(const struct pending_work *pending)
{
    if (!session.is_exiting)
        ASK(pending->vendor, ReleaseEvent, pending->event);
}

/* Half the price of a mutex, and hardly ever wanted by two. */
ALWAYS_INLINE void lock_batches(struct agent_thread *thread)
{
    while (__atomic_exchange_n(&thread->batches_are_locked, true, __ATOMIC_ACQUIRE))
        sleep_ms(1);
}

ALWAYS_INLINE void unlock_batches(struct agent_thread *thread)
{
    __atomic_store_n(&thread->batches_are_locked, false, __ATOMIC_RELEASE);
}

static void free_batch(struct batch *batch)
{
    __sync_fetch_and_sub(&session.batches, 1);
    free(batch);
}

/* A block of this size makes malloc sort out its small ones, which the vendor then misses. */
static void keep_spare(struct agent_thread *thread, struct batch *batch)
{
    if (thread->spares == MAX_SPARE_BATCHES) {
        free_batch(batch);
        return;
    }
    __sync_fetch_and_sub(&session.batches, 1);
    thread->spare_batches[thread->spares++] = batch;
}

/* Batches are taken off their thread to be read, so that no lock is held over a vendor's call. */
static void harvest_own(struct agent_thread *thread)
{
    for (;;) {
        lock_batches(thread);

        struct batch *batch = thread->oldest == thread->newest ? NULL : thread->oldest;

        if (batch)
            thread->oldest = batch->next;
        unlock_batches(thread);
        if (!batch)
            return;

        struct harvest harvest = {.reader = thread->live->serial};

        while (batch->first < batch->end && read_times(&batch->pending[batch->first], &harvest))
            release_event(&batch->pending[batch->first++]);
        log_busy(&harvest);
        if (batch->first == batch->end) {
            keep_spare(thread, batch);
            continue;
        }
        lock_batches(thread);
        batch->next = thread->oldest;
        thread->oldest = batch;
        thread->newest = thread->newest ?: batch;
        unlock_batches(thread);
        return;
    }
}

static struct batch *add_batch(struct agent_thread *thread)
{
    if (session.batches >= MAX_BATCHES)
        return NULL;

    struct batch *batch =
        thread->spares ? thread->spare_batches[--thread->spares] : malloc(sizeof(*batch));

    if (!batch)
        return NULL;
    __sync_fetch_and_add(&session.batches, 1);
    batch->next = NULL;
    batch->first = batch->end = 0;
    *(thread->newest ? &thread->newest->next : &thread->oldest) = batch;
    return thread->newest = batch;
}

/* Takes over a reference to the event. */
ALWAYS_INLINE void await_times(struct agent_thread *thread, u64 event, const struct work *work)
{
    lock_batches(thread);

    const bool needs_batch = !thread->newest || thread->newest->end == BATCH_SIZE;
    struct batch *batch = needs_batch ? add_batch(thread) : thread->newest;

    if (batch) {
        struct pending_work *pending = &batch->pending[batch->end++];

        pending->vendor = thread->vendor;
        pending->event = event;
        pending->returned_ns = thread->live->clocks.wall_ns;
        pending->work = *work;
    }
    unlock_batches(thread);
    if (!batch) {
        log_event(EVENT_UNTIMED, thread->tid, QUEUE_BACKLOGGED, 0, 0, 0, work);
        ASK(thread->vendor, ReleaseEvent, event);
    } else if (needs_batch && !thread->live->stack.depth) {
        harvest_own(thread);
    }
}

/* Under the lock of the list of threads. */
static void give_up_batches(struct agent_thread *thread)
{
    lock_batches(thread);
    if (thread->newest) {
        thread->newest->next = session.given_up;
        session.given_up = thread->oldest;
    }
    thread->oldest = thread->newest = NULL;
    unlock_batches(thread);
}

/* Under the harvest's lock. */
static void gather_batches(void)
{
    struct batch **end = &session.left_over;

    while (*end)
        end = &(*end)->next;
    pthread_mutex_lock(&session.threads_lock);
    for (struct agent_thread *thread = session.threads; thread; thread = thread->next)
        give_up_batches(thread);
    *end = session.given_up;
    session.given_up = NULL;
    pthread_mutex_unlock(&session.threads_lock);
}

/* Keeps the commands that have not ended, unless all are to go. */
static void sweep_batches(bool drops_all)
{
    struct harvest harvest = {.reader = HARVESTER_SERIAL};

    gather_batches();
    for (struct batch **link = &session.left_over, *batch; (batch = *link);) {
        u32 kept = 0;

        for (u32 i = batch->first; i < batch->end; i++) {
            if (drops_all || read_times(&batch->pending[i], &harvest))
                release_event(&batch->pending[i]);
            else
                batch->pending[kept++] = batch->pending[i];
        }
        batch->first = 0;
        batch->end = kept;
        if (kept) {
            link = &batch->next;
        } else {
            *link = batch->next;
            free_batch(batch);
        }
    }
    log_busy(&harvest);
}

/* A thread of the program's does not wait, since it may be in a callback from a harvest. */
static void harvest_all(bool may_wait)
{
    if ((may_wait ? pthread_mutex_lock : pthread_mutex_trylock)(&session.harvest_lock) != 0)
        return;
    sweep_batches(false);
    pthread_mutex_unlock(&session.harvest_lock);
}
