/* The run itself: from the first probe until a signal, the time limit or the target's end. */
#pragma once

#include "runtime/discovery.h"
#include "target/child.h"

struct watch {
    struct discovery *discovery;
    struct child *child;              /* null after an attach */
    int64_t duration_ns, interval_ns; /* 0 for none */
    void (*at_interval)(void *context);
    void *context;
    bool starts_paused;

    uint64_t start_ns; /* on the monotonic clock */
    GError *trouble;   /* the first thing that could not be read along the way */

    bool counting;
    bool holding;
    guint sightings_told;
};

/* Leaves the signals that end a run blocked, so that none cuts the writing of results short. */
bool watch_run(struct watch *watch, GError **error);
void watch_unblock_signals(void);
