/* When a device had some command running, from intervals that come in nearly any order. */
#pragma once

#include <glib.h>

#include "int_types.h"

#define MOST_OPEN_STRETCHES 262144

struct device_figures {
    u64 busy_ns, idle_ns, idle_gaps, longest_idle_ns;
    u64 end_ns; /* 0 before the first interval */
};

struct stretch {
    u64 start_ns, end_ns;
};

/* Begins as zeroes. */
struct device_use {
    struct device_figures settled; /* of all that came before the stretches */
    bool is_incomplete;
    guint count;
    struct stretch stretches[MOST_OPEN_STRETCHES]; /* of work: in order, and apart */
};

void device_use_add(struct device_use *use, u64 start_ns, u64 end_ns);
struct device_figures device_use_so_far(const struct device_use *use);
