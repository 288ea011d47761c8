/* What is kept of the single events: the newest of them, and how busy each device was. */
#pragma once

#include "agent_layouts.h"
#include "events/device_use.h"

#define TIMELINE_CAPACITY 100000

struct used_device {
    u64 number;          /* the runtime's own */
    struct work_key key; /* of some work on it */
    struct device_use *use;
};

struct history {
    GArray *newest; /* a ring of struct event; null without a timeline */
    u64 events;     /* that were meant for it */
    GArray *devices;
    u64 untimed[QUEUE_VERDICTS];
};

struct history *history_new(bool keeps_timeline);
void history_free(struct history *history);

void history_keep(struct history *history, const struct event *event);

/* Null past the limit on devices. */
struct device_use *history_device(struct history *history, u64 number, const struct work_key *key);
