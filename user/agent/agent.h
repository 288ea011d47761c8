/* Brings the agent into one process, for each runtime as it appears. What it can't take, probes do.
 */
#pragma once

#include "agent/session.h"
#include "events/hip_join.h"
#include "events/reader.h"
#include "runtime/discovery.h"

/* An agent's time in one image. */
struct stay {
    struct session *session;
    struct reader log;
    struct hip_join *hip;
    bool has_opencl;
};

struct agent {
    struct discovery *discovery;
    struct history *history;
    GPtrArray *stays;    /* oldest first */
    GPtrArray *refusals; /* sentences */
    guint modules_seen;
    uint32_t image;
    bool is_wanted[GPU_APIS]; /* in this image, and not yet decided */
    bool has_missed_calls;
};

struct agent *agent_new(struct discovery *discovery, struct history *history);
void agent_free(struct agent *agent);

/* As far as can be told without touching the process. */
bool agent_could_enter(const struct agent *agent, GError **error);

/*
 * After new code has been probed, or a gate has held the process, which it may then let go. Fails
 * if the process could not be entered at all.
 */
bool agent_update(struct agent *agent, bool *is_held, GError **error);

/* After each start, pause, resumption or stop of the probes. */
void agent_follow_counting(const struct agent *agent);

/* Before the probes stop, so that no launch that they miss is taken for one that they saw. */
void agent_stop_records(const struct agent *agent);

/* Returns when the agent has handed in its last figures. */
void agent_finish(const struct agent *agent);
