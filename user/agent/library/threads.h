/*
 * The target's threads. One touches the shared memory only inside a section, and the memory goes
 * only when none is in one. No section lasts over a call of the program's, which may block for
 * ever.
 */
#pragma once

#include <linux/membarrier.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "clock.h"
#include "tables.h"

#include "call_frames.h"

#define KEPT_HISTOGRAM_ROWS 14
#define MAX_SPARE_BATCHES 4

TABLE(live_threads, struct thread_identity, struct live_thread, 32768);
TABLE(thread_totals, u32, struct thread_totals, 131072);

/* The rows that an outermost call of one function adds to. */
struct call_rows {
    struct call_stats *stats;
    struct path_totals *path;
    struct histogram_row *histograms[KEPT_HISTOGRAM_ROWS]; /* those for the shortest times */
};

struct agent_thread {
    u64 epoch; /* of the session that it has joined */
    u32 sections;
    u32 tid;
    struct live_thread *live; /* both null until its first wrapped call */
    struct thread_totals *totals;
    const struct vendor *vendor; /* of the call in hand */
    struct agent_thread *next, **link;
    bool batches_are_locked;
    struct batch *oldest, *newest;
    struct batch *spare_batches[MAX_SPARE_BATCHES];
    u32 spares;
    char *text;
    struct quick_clock clock;
    struct call_rows rows[OPENCL_SLOTS]; /* of the calls that are inside no other */
};

static pthread_key_t thread_key;
static bool has_thread_key;

/* Goes up when a thread is first seen. */
static u32 newcomers;

static void give_up_batches(struct agent_thread *thread);

ALWAYS_INLINE struct agent_thread *this_thread(void)
{
    return pthread_getspecific(thread_key);
}

static void free_buffers(struct agent_thread *thread)
{
    while (thread->spares)
        free(thread->spare_batches[--thread->spares]);
    free(thread->text);
}

/* Under the lock. */
static void unlist_thread(struct agent_thread *thread)
{
    give_up_batches(thread);
    *thread->link = thread->next;
    if (thread->next)
        thread->next->link = thread->link;
    thread->epoch = 0;
}

static void forget_thread(void *data)
{
    struct agent_thread *thread = data;

    pthread_mutex_lock(&session.threads_lock);
    /* After a fork, it may be of the parent's session. */
    if (thread->epoch && thread->epoch == session.last_epoch) {
        struct live_thread *live = thread->live;

        if (live) {
            prctl(PR_GET_NAME, thread->totals->name);
            live->latest.wall_ns = active_clock();
            live->has_died = true;
        }
        if (live && !live->stack.depth)
            remove_row(&live_threads, &(struct thread_identity){.start_time = live->serial});
        unlist_thread(thread);
    }
    pthread_mutex_unlock(&session.threads_lock);
    free_buffers(thread);
    free(thread);
}

static struct agent_thread *join_session(struct agent_thread *thread)
{
    if (!thread) {
        thread = calloc(1, sizeof(*thread));
        if (!thread || pthread_setspecific(thread_key, thread) != 0) {
            free(thread);
            return NULL;
        }
        __sync_fetch_and_add(&newcomers, 1);
    }
    pthread_mutex_lock(&session.threads_lock);
    if (session.epoch && thread->epoch != session.epoch) {
        free_buffers(thread);
        memset(thread, 0, sizeof(*thread));
        thread->epoch = session.epoch;
        thread->tid = gettid();
        thread->next = session.threads;
        thread->link = &session.threads;
        if (thread->next)
            thread->next->link = &thread->next;
        session.threads = thread;
    }
    pthread_mutex_unlock(&session.threads_lock);
    return thread;
}

/* Null while the agent is dormant. */
ALWAYS_INLINE struct agent_thread *calling_thread(void)
{
    const u64 epoch = __atomic_load_n(&session.epoch, __ATOMIC_ACQUIRE);
    struct agent_thread *thread = epoch ? this_thread() : NULL;

    return !epoch || (thread && thread->epoch == epoch) ? thread : join_session(thread);
}

ALWAYS_INLINE void leave_section(struct agent_thread *thread)
{
    __atomic_store_n(&thread->sections, thread->sections - 1, __ATOMIC_RELEASE);
}

ALWAYS_INLINE bool enter_section(struct agent_thread *thread)
{
    if (!thread)
        return false;
    /* The fence that belongs here is made by end_sections(), for all threads at once. */
    __atomic_store_n(&thread->sections, thread->sections + 1, __ATOMIC_RELAXED);
    KEEP_ORDER();
    if (thread->epoch && thread->epoch == __atomic_load_n(&session.epoch, __ATOMIC_ACQUIRE))
        return true;
    leave_section(thread);
    return false;
}

static void begin_sections(void)
{
    static u64 epochs;

    if (!has_thread_key)
        has_thread_key = pthread_key_create(&thread_key, forget_thread) == 0;
    session.threads_seen = session.memory->first_serial;
    session.last_epoch = ++epochs;
    if (has_thread_key)
        __atomic_store_n(&session.epoch, session.last_epoch, __ATOMIC_SEQ_CST);
}

/* A thread in a section may want the lock, so it is not held while waiting for one. */
static void end_sections(void)
{
    pthread_mutex_lock(&session.threads_lock);
    __atomic_store_n(&session.epoch, 0, __ATOMIC_SEQ_CST);
    syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0);
    syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
    while (session.threads) {
        struct agent_thread *thread = session.threads;

        if (__atomic_load_n(&thread->sections, __ATOMIC_SEQ_CST)) {
            pthread_mutex_unlock(&session.threads_lock);
            sleep_ms(1);
            pthread_mutex_lock(&session.threads_lock);
        } else {
            unlist_thread(thread);
        }
    }
    pthread_mutex_unlock(&session.threads_lock);
}

ALWAYS_INLINE bool is_on_stack(const struct live_thread *live, u64 address)
{
    return address >= live->stack_bottom && address < live->stack_top;
}

static void find_stack(struct live_thread *live)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;

    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    if (pthread_attr_getstack(&attributes, &bottom, &size) == 0) {
        live->stack_bottom = (u64)bottom;
        live->stack_top = (u64)bottom + size;
    }
    pthread_attr_destroy(&attributes);
}

/* Gives a thread its rows. */
static bool adopt_thread(struct agent_thread *thread)
{
    const u32 serial = __sync_fetch_and_add(&session.threads_seen, 1);

    thread->totals = find_or_add(&thread_totals, &serial, LOST_THREAD_TABLE_FULL);
    if (thread->totals)
        thread->live = find_or_add(&live_threads, &(struct thread_identity){.start_time = serial},
                                   LOST_THREAD_TABLE_FULL);
    if (!thread->live)
        return false;
    thread->live->serial = thread->live->stack.thread = serial;
    thread->live->stack.id = serial;
    thread->live->history.tid = thread->live->stack.tid = thread->totals->tid = thread->tid;
    prctl(PR_GET_NAME, thread->totals->name);
    find_stack(thread->live);
    thread->totals->stack_limit = thread->live->stack_top - thread->live->stack_bottom;
    return true;
}
