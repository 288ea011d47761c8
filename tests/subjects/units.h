/*
 * Work of known length for the subjects that run tasks. They add up their own work, and each
 * function returns its span, so that a line of each can be printed as the truth.
 */
#pragma once

#include <sched.h>
#include <string.h>

#include "subject.h"

#define UNIT_NS 500000LL
#define WORKERS 4

static long long work_ns, tasks_run;

static inline long long cpu_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

/* With PIN set, each thread keeps to one of the allowed CPUs, in turn. */
static inline void pin_once(void)
{
    static __thread int is_pinned;
    static int threads;
    static cpu_set_t allowed;

    if (is_pinned++ || !getenv("PIN"))
        return;
    if (!threads)
        sched_getaffinity(0, sizeof(allowed), &allowed);

    int place = __atomic_fetch_add(&threads, 1, __ATOMIC_SEQ_CST) % CPU_COUNT(&allowed);
    cpu_set_t one;

    CPU_ZERO(&one);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &allowed) && place-- == 0)
            CPU_SET(cpu, &one);
    REQUIRE(sched_setaffinity(0, sizeof(one), &one) == 0);
}

static inline int worker_count(void)
{
    return getenv("PIN") ? 2 : WORKERS;
}

/* Returns how long it was meant to take. */
static inline long long work(int units)
{
    long long end_ns = cpu_ns() + units * UNIT_NS;

    pin_once();
    while (cpu_ns() < end_ns)
        continue;
    __atomic_fetch_add(&work_ns, units * UNIT_NS, __ATOMIC_RELAXED);
    return units * UNIT_NS;
}

static inline long long longer(long long a, long long b)
{
    return a > b ? a : b;
}

/* Called first in each task, with the thread that spawned it. */
static inline void note_task(int spawner)
{
    __atomic_fetch_add(&tasks_run, 1, __ATOMIC_RELAXED);
    if (gettid() != spawner)
        printf("steal %d %d\n", gettid(), spawner);
}

struct mode {
    const char *name;
    long long (*run)(void);
};

static inline long long (*mode_named(const struct mode *modes, const char *name))(void)
{
    while (modes->name && strcmp(modes->name, name) != 0)
        modes++;
    REQUIRE(modes->name);
    return modes->run;
}

/* Runs it once for each line on stdin, and once more at its end. */
static inline void run_rounds(long long (*run)(void))
{
    long long span_ns = 0;

    work_ns = tasks_run = 0;
    puts("ready");
    fflush(stdout);
    for (int input = 0; input != EOF; span_ns += run())
        input = getchar();
    printf("work %lld\nspan %lld\ntasks %lld\n", work_ns, span_ns, tasks_run);
}
