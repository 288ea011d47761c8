/* Joins HIP's records, which the agent passes on, to the calls that the probes saw. */
#pragma once

#include "events/hip_lanes.h"
#include "events/history.h"
#include "runtime/hip_stubs.h"

enum hip_records {
    RECORDS_WITH_IDS,         /* and no names: up to 5.2 */
    RECORDS_WRONG_FOR_GRAPHS, /* up to 6 */
    RECORDS_RIGHT_FOR_GRAPHS,
};

struct hip_join {
    enum hip_records records;
    struct history *history;
    const struct process *process;

    GHashTable *totals; /* struct work_key, as GBytes -> struct work_totals */
    struct longest longest[2];
    u64 untimed_graph_kernels;
    u64 waiting;        /* commands that have no record yet */
    u64 devices_in_use; /* a bit for each */
    u64 stopped_ns; /* monotonic. Commands that start later may be of launches that were not seen */
    bool has_lost_track;

    GHashTable *calls; /* tid -> queue of the thread's last launches and transfers */
    GHashTable *by_id;
    struct hip_lanes *lanes;
    struct hip_command *last_graph;
    u64 last_transfer_ns;
    GHashTable *names; /* of stubs, as hashes */
    struct hip_stubs *stubs;
};

struct hip_join *hip_join_new(enum hip_records records, const struct process *process,
                              struct history *history);
void hip_join_free(struct hip_join *join);

/* Each log's events in order, and a call's before those of the agent that follow from it. */
void hip_join_take(struct hip_join *join, const struct event *event);
