/* The run's event loop: from the first probe until a signal, the time limit or the target's end. */
#pragma once

#include "cli/family.h"

struct watch {
    struct family *family;
    void (*at_interval)(void *context);
    void *context;
};

/* From before the first thread starts until the results are written, so that none cuts that short.
 */
void watch_block_signals(void);
void watch_unblock_signals(void);

bool watch_run(const struct watch *watch, GError **error);
