/* Follows a log of events that others are writing. */
#pragma once

#include "event_log.h"

struct reader {
    const volatile struct event *slots;
    const volatile u64 *logged;
    u64 size;
    u64 next;
    u64 missed; /* overwritten before they were read */
};

/* Reads up to a count that `logged` has had. An event that is half written is awaited, or not. */
bool reader_next(struct reader *reader, u64 end, bool awaits, struct event *event);
