/* When a device had some command running, from intervals that come in nearly any order. */
#pragma once

#include <glib.h>

#include "int_types.h"

#define MOST_OPEN_STRETCHES 262144

struct device_figures {
    u64 busy_ns, idle_ns, idle_gaps, longest_idle_ns;
    u64 end_ns; /* 0 before the first interval */
};

struct device_use {
    GArray *stretches;             /* of work: in order, and apart */
    struct device_figures settled; /* of all that came before those */
    bool is_incomplete;
};

struct device_use *device_use_new(void);
void device_use_free(struct device_use *use);
void device_use_add(struct device_use *use, u64 start_ns, u64 end_ns);
struct device_figures device_use_so_far(const struct device_use *use);
