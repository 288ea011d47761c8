/* The command that bpfprof starts. It waits before its exec until the probes are ready. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <sys/types.h>

struct child {
    pid_t pid;
    int channel;
    const char *program;
};

/* Call this before changing anything that a child inherits: signal mask, limits. */
bool child_fork(struct child *child, char *const argv[], GError **error);

/* Lets it exec, and fails if the exec does. */
bool child_release(struct child *child, GError **error);

/* Returns the status that a shell would give. A child that was never released just exits. */
int child_wait(struct child *child);
