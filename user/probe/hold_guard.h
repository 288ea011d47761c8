/*
 * A process that wakes the held descendants if bpfprof is killed. The kernel does that only for
 * bpfprof's own child, through its parent-death signal.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

struct hold_guard {
    pid_t pid; /* 0 if there is none */
};

/* Takes the map whose keys are the pids to wake. Sets errno on failure. */
bool hold_guard_start(struct hold_guard *guard, int pids);

/* Once nothing is held, and nothing can be. */
void hold_guard_dismiss(struct hold_guard *guard);

/*
 * When a process group with a stopped member loses its last parent in another group of the session,
 * the kernel sends it SIGHUP. An anchor is an idle child in that group, which prevents that.
 */
pid_t anchor_drop(pid_t group);
void anchor_lift(pid_t anchor);
