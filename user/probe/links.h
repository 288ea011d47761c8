/* The kernel's ways to attach a program to uprobes. */
#pragma once

#include <bpf/libbpf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* From worst to best. */
enum link_type {
    LINK_PERF_EVENT, /* one link a probe, each slow to remove */
    LINK_MULTI,      /* one link for the entries of a file, one for the returns */
    LINK_SESSION,    /* one link for both */
};

struct probe_set {
    int file;
    pid_t pid;
    bool on_return;
    unsigned count;
    const uint64_t *offsets;
    const uint64_t *cookies;
};

enum link_type link_best_type(void);

/* Call before loading a program that is to be attached in this way. */
void link_prepare_program(struct bpf_program *program, enum link_type type);

struct links {
    GArray *multi; /* descriptors */
    GPtrArray *single;
};

struct links links_new(void);
/* Removes the probes, and waits until they are gone. */
void links_free(struct links *links);

/*
 * Has the kernel remove what it can of them, and takes those out of the list. Breakpoints are gone
 * within moments; what this spares is the tenth of a second that close() then waits.
 */
void links_hand_over(struct links *links);

/* Around the making of perf events, each of which would else wait for one to be removed. */
void links_hold_up_removal(bool hold);

/* How many perf events this process has yet to remove. */
unsigned links_slow_count(void);

/* Leaves the second freed. */
void links_take(struct links *links, struct links *more);

/* Returns 0 or a negative errno. */
int link_attach(const struct bpf_program *program, enum link_type type,
                const struct probe_set *probes, struct links *links);

/* For an iterator that prints nothing. */
void link_run_iterator(const struct bpf_link *link);
