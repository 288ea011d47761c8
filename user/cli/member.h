/* One profiled process of a run. Each has a tracer of its own, since tables are keyed by address.
 */
#pragma once

#include <poll.h>

#include "agent/observer.h"
#include "cli/options.h"
#include "collect/stacks.h"

/* How a process came into the run. */
enum origin {
    ORIGIN_PID,     /* named with -p */
    ORIGIN_COMMAND, /* started by bpfprof */
    /* The rest are descendants. */
    ORIGIN_EXISTING, /* since before the run */
    ORIGIN_FORKED,   /* held as it began, with a copy of its parent's runtimes */
    ORIGIN_HELD,     /* at its first runtime's first instruction */
    ORIGIN_LATE,     /* it ran on while its probes went in */
};

struct member {
    enum origin origin;
    struct process *process;
    struct discovery *discovery;
    struct observer *observer;
    struct stacks *stacks;
    int64_t joined_ns; /* on the run's clock */
    GError *trouble;   /* the first thing that could not be read along the way */
    bool is_counting, has_stopped;
    bool is_ready; /* it has the probes that its start should wait for */
    bool is_held;
    guint sightings_told, refusals_told;
};

/* Takes the process, also if it fails. */
struct member *member_new(struct process *process, enum origin origin,
                          const struct options *options, GError **error);

/* The tracer goes separately: its probes are slow to remove. */
struct tracer *member_free_all_but_tracer(struct member *member);

/* Probes what a running process has loaded. */
bool member_attach(struct member *member, GError **error);

void member_start(struct member *member, bool paused);
void member_set_paused(const struct member *member, bool paused);

/* Appends a struct pollfd for each thing that member_tend() reacts to, and for the process's end.
 */
void member_add_waits(const struct member *member, GArray *waits);

/* Takes all that the kernel has sent, and probes new code. May leave the process held. */
void member_tend(struct member *member);
void member_release(struct member *member);

/* Also begins to remove the probes. Figures stand still after counting_settle(). */
void member_stop(struct member *member);
/* After that, takes the last of what the kernel has sent. */
void member_drain(struct member *member);

struct profile *member_profile(const struct member *member, GError **error);
