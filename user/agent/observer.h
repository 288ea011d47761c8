/* All that a process gives beside the BPF maps: single events, and what its agent has counted. */
#pragma once

#include "agent/agent.h"
#include "agent/rows.h"

struct observer {
    struct discovery *discovery;
    struct history *history;
    struct agent *agent; /* null without --agent */
    struct reader log;   /* the kernel's */
    int timer;           /* readable when the logs should be read; negative if they can wait */
    GHashTable *tids;    /* by those of the target's namespace; null if that is bpfprof's */
    bool has_fresh_tids;
    u64 nonsense; /* events */
};

/* Null if neither a timeline nor the agent is wanted. The rest take that for nothing to do. */
struct observer *observer_new(struct discovery *discovery);
void observer_free(struct observer *observer);

void observer_follow_counting(const struct observer *observer);
void observer_read(struct observer *observer);
void observer_finish(struct observer *observer);

/* Events that were overwritten before they were read. */
u64 observer_missed(const struct observer *observer);

/* Takes the probes' serials by thread id, and adds to them and to the losses. */
struct agent_rows *observer_copy_rows(struct observer *observer, GHashTable *serials,
                                      u64 lost[LOSS_CAUSES]);
