/* The run's event loop: from the first probe until a signal, the time limit or the target's end. */
#pragma once

#include "cli/family.h"

struct watch {
    struct family *family;
    void (*at_interval)(void *context);
    void *context;
};

/* Leaves the signals that end a run blocked, so that none cuts the writing of results short. */
bool watch_run(const struct watch *watch, GError **error);
void watch_unblock_signals(void);
