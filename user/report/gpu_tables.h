/* The tables of detail on GPU work. Each takes the profile's list of that name. */
#pragma once

#include "report/table.h"

struct table *view_devices(const GPtrArray *devices);
struct table *view_start_delays(const GPtrArray *kernels);
struct table *view_contexts(const GPtrArray *contexts);
struct table *view_work_by_context(const GPtrArray *contexts);
struct table *view_longest_kernels(const GPtrArray *commands);
struct table *view_longest_transfers(const GPtrArray *commands);
struct table *view_shapes(const GPtrArray *commands);
struct table *view_waits(const GPtrArray *waits);
struct table *view_ranges(const GPtrArray *ranges);
struct table *view_timers(const GPtrArray *timers);
struct table *view_stacks(const GPtrArray *stacks);

/* Printable. */
char *device_name(const struct device_row *row);
