/* The tables and sentences about task schedulers, and about the kernel's own. */
#pragma once

#include "report/table.h"

struct table *view_regions(const struct profile *profile);
struct table *view_speedups(const struct profile *profile);
struct table *view_task_lengths(const struct profile *profile);
struct table *view_workers(const struct profile *profile);
struct table *view_victims(const struct profile *profile);
struct table *view_thread_times(const struct profile *profile);

void describe_schedulers(const struct profile *profile, GStrvBuilder *sentences);
void explain_missing_spans(const struct profile *profile, GStrvBuilder *sentences);

/* "main+0x1f", or what stands in for an unknown site. */
const char *region_name(const struct region_row *region);
