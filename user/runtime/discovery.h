/* Finds the runtimes among a process's modules, and probes each file once. */
#pragma once

#include "probe/tracer.h"
#include "runtime/runtime.h"
#include "target/process.h"

struct sighting {
    const struct runtime *runtime;
    const struct object *object;
    const struct module *awaiting; /* set while some of its sites are left to the agent */
    GArray *sites;
    GPtrArray *problems; /* sentences */
    unsigned measures;
    bool probed;
    bool late; /* the target could run it before the probes were in */
};

struct discovery {
    struct process *process;
    const struct wishes *wishes;
    struct tracer *tracer;
    struct catalog *catalog;
    GArray *sightings;
    GHashTable *objects_examined;
    GHashTable *objects_reserved;
    bool is_from_start, awaits_agent;
    unsigned unseen_runtimes; /* that were gone again before they could be probed */
    unsigned gaps;            /* times that probes were out while the target ran */
};

/* Fills in the options from the wishes. Without any, it only plans and loads nothing. */
struct discovery *discovery_new(struct process *process, const struct wishes *wishes,
                                const struct tracer_options *options, GError **error);
void discovery_free(struct discovery *discovery);

/* The exports that mark a runtime. Ends with null. */
const char *const *runtime_markers(void);

/* Whether a process needs a tracer for the sake of this module. */
bool discovery_would_find_work(struct process *process, const struct module *module,
                               const struct wishes *wishes);

/* Appends sightings. Fails if the process, or one of its files, can't be read. */
bool discovery_update(struct discovery *discovery, uint32_t image, bool late, GError **error);

/* Whether the function gets no probe while the agent is awaited, or there. */
bool discovery_leaves_to_agent(const struct discovery *discovery, const struct function *function);

/* Puts in the probes that were left out for it. */
void discovery_do_without_agent(struct discovery *discovery, bool late);

/* Takes, and frees, the tracer's runtime loads from before the last update. */
void discovery_count_unseen(struct discovery *discovery, GArray *loads);

/* Ties the probes to a live thread, if theirs has gone. */
void discovery_follow_thread(struct discovery *discovery, bool is_held);

/* Takes the probes out of the files that someone waits to write to. */
void discovery_yield_files(struct discovery *discovery);

/* Whether the process still has a breakpoint at any site. It may be another tool's. */
bool discovery_sees_breakpoints(const struct discovery *discovery);

/* Probes the places that functions have been seen to return to from other code. */
void discovery_add_return_sites(struct discovery *discovery);

/* Fails if a function that the user named is in none of the objects so far. */
bool discovery_check_wishes(const struct discovery *discovery, GError **error);

bool discovery_has(const struct discovery *discovery, enum runtime_kind kind);

/* Whether anything was found that yields figures. */
bool discovery_has_work(const struct discovery *discovery);
