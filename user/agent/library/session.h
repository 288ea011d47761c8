/* What lasts from one attach to its detach. */
#pragma once

#include <dlfcn.h>
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#include "agent_layouts.h"

#define UNUSED __attribute__((unused))
#define NS_PER_SECOND 1000000000ULL
#define NS_PER_MS 1000000

/* A page of its own, which a fork wipes: the child has a dormant agent, with no lock held. */
static struct __attribute__((aligned(4096))) {
    struct agent_memory *memory; /* for use inside a section, or under the lock */
    u64 epoch, last_epoch;       /* the first is 0 while dormant */
    bool has_opencl, has_hip, is_exiting, is_prepared;
    u64 slept_ns, late_records;
    pthread_mutex_t lock;

    pthread_mutex_t threads_lock;
    struct agent_thread *threads;
    struct batch *given_up;
    u32 threads_seen;

    pthread_mutex_t harvest_lock;
    struct batch *left_over;
    u32 batches;

    struct {
        pthread_mutex_t lock;
        u32 first_free, rows;
    } tables[AGENT_TABLES];
} session;

ALWAYS_INLINE u64 read_clock(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

ALWAYS_INLINE bool is_paused(void)
{
    return session.memory->pause_state % 2;
}

ALWAYS_INLINE u64 active_time(u64 ns)
{
    return without_pauses(ns, session.memory->pause_state);
}

ALWAYS_INLINE u64 active_clock(void)
{
    return active_time(read_clock(CLOCK_MONOTONIC));
}

ALWAYS_INLINE void count_loss(enum loss cause, u64 count)
{
    __sync_fetch_and_add(&session.memory->lost[cause], count);
}

ALWAYS_INLINE void log_event(enum event_kind kind, u32 tid, u16 code, u64 start_ns, u64 end_ns,
                             u64 correlation, const struct work *work)
{
    struct agent_memory *memory = session.memory;
    const u64 place = __sync_fetch_and_add(&memory->events_logged, 1);

    event_write(&memory->events[place & (memory->log_size - 1)], place, kind, tid, code, start_ns,
                end_ns, correlation, work);
}

static void sleep_ms(long ms)
{
    nanosleep(&(struct timespec){.tv_nsec = ms * NS_PER_MS}, NULL);
}

/* The library that holds an address, which from now on is never unloaded. Null if there is none. */
static void *pin_library(u64 address)
{
    Dl_info place;

    return dladdr((const void *)address, &place)
               ? dlopen(place.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE)
               : NULL;
}
