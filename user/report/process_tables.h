/* The tables and sentences about a profile of several processes. */
#pragma once

#include "report/table.h"

struct table *view_processes(const struct profile *profile);
struct table *view_imbalance(const struct profile *profile);
void describe_processes(const struct profile *profile, GStrvBuilder *sentences);

/* Printable: its name and id, after its process if there are several. */
char *thread_label(const struct profile *profile, const struct thread_row *thread);
