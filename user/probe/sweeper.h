/*
 * A forked child inherits its parent's breakpoints, and with multi links would go on trapping. The
 * kernel clears them from every process that no link wants them in when any link on them is closed.
 */
#pragma once

#include "probe/own_code.h"

struct sweep;

/* The flag is cleared when forks from then on are no longer covered. */
struct sweep *sweep_new(struct trial trial, pid_t pid, volatile bool *is_due);

/* Copies what it needs. */
void sweep_add(struct sweep *sweep, const struct probe_set *probes);

/* Frees the sweep. It takes a while, and so is for a thread pool. */
void sweep_run(void *sweep, void *unused);
