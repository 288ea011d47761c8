/* Who calls whom, from the call trees. */
#pragma once

#include "profile/profile.h"

struct call_edge {
    struct graph_function *caller; /* null for the outermost calls */
    struct graph_function *callee;
    int64_t calls;
    int64_t total_ns; /* without calls that are inside another of the callee */
};

struct graph_function {
    const char *name;
    guint number;
    int64_t calls, total_ns, self_ns, wait_ns;
    bool throttled;
    GPtrArray *callers, *callees; /* struct call_edge, the longest first */
};

/* Of some threads; an array of struct graph_function, the longest first. The names stay the
 * threads'. */
GPtrArray *call_graph_new(const GPtrArray *threads);

/*
 * A new reference to the thread's tree of struct call_row. A profile that was saved without trees
 * still has one if no call was inside another.
 */
GPtrArray *call_tree_of(const struct thread_row *thread);

/* A saved tree may say anything: this is the depth of a row that follows one at the given depth. */
guint depth_after(guint depth, int64_t stated);
