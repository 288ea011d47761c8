/* The loaded BPF programs, and their probes in one process. */
#pragma once

#include "probe/links.h"
#include "probe/plan.h"

struct tracer {
    struct bpfprof_bpf *bpf;
    enum link_type link_type;
    struct links links;
    struct ring_buffer *events;
    struct ring_buffer *stacks; /* null if they are not wanted */
    struct mapping_event news;  /* the events not yet taken, as one */
    bool has_news;
    pid_t pid;
    int64_t stolen_ns; /* by the hypervisor, from all CPUs while counting; negative if unknown */
};

struct tracer_options {
    pid_t pid;
    bool started; /* by bpfprof: it is seen from its first instruction, and may be held */
    bool trace_tasks;
    ring_buffer_sample_fn take_stack; /* null if stacks are not wanted */
    void *stack_context;
    const char *const *runtime_markers; /* ends with null */
};

struct tracer *tracer_new(const struct tracer_options *options, GError **error);

/* Removes the probes. With perf events this takes about 0.1 s for each. */
void tracer_free(struct tracer *tracer);

/* Takes an array of struct site. */
bool tracer_attach(struct tracer *tracer, const struct object *object, const GArray *sites,
                   const struct catalog *catalog, GError **error);

/* Whether this kernel's return probes are safe in a process with a seccomp filter. */
bool tracer_is_safe_under_seccomp(const struct tracer *tracer);

/* Returns the time. */
uint64_t tracer_start_counting(struct tracer *tracer);

/* Returns the time. After this no figure changes, and the target is not held again. */
uint64_t tracer_stop_counting(struct tracer *tracer);

/* Readable when stacks wait; negative if they are not wanted. */
int tracer_stacks_fd(const struct tracer *tracer);
void tracer_take_stacks(const struct tracer *tracer);

/* Readable when the target has mapped new code. */
int tracer_news_fd(const struct tracer *tracer);
bool tracer_take_news(struct tracer *tracer, struct mapping_event *news);
