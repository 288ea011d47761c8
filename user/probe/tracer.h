/* The loaded BPF programs, and what they send while they run. */
#pragma once

#include "family_layouts.h"
#include "probe/groups.h"

#define SLOW_TICKS_KEPT 20

/* On the monotonic clock, which the pauses have set back. */
struct run_times {
    uint64_t start_ns, end_ns, paused_ns;
    int64_t stolen_at_start_ns, stolen_ns; /* by a hypervisor, from all CPUs; negative if unknown */
};

struct tracer {
    struct bpfprof_bpf *bpf;
    enum link_type link_type;
    struct groups *groups;
    struct run_times times;
    struct ring_buffer *events;
    struct ring_buffer *stacks; /* null if they are not wanted */
    struct mapping_event news;  /* the events not yet taken, as one */
    bool has_news, has_throttled;
    GArray *return_sites;  /* struct address_key, of those asked for and not yet taken */
    GArray *slow_ticks;    /* struct tick_log, the slowest first */
    GArray *ended_threads; /* struct ended_thread, of those whose rows are still in the kernel */
    bool needs_switches;
    guint actions_told, runtime_loads_taken;
};

struct tracer_options {
    pid_t pid;
    pid_t other_thread; /* a live one, if the main thread has exited */
    bool from_start;    /* it has run no runtime's code yet */
    bool may_hold;
    bool expects_no_scheduler; /* then its program is verified only if one turns up */
    bool is_modest;            /* few threads, past its start, and only its runtimes to time */
    bool trace_tasks, time_functions, keep_ticks, keep_timeline, serve_agent, exact;
    int64_t tick_budget_ns;
    ring_buffer_sample_fn take_stack; /* null if stacks are not wanted */
    void *stack_context;
    const char *const *runtime_markers; /* ends with null */
};

/* Fills in a BPF object's runtime_markers. */
void hash_markers(uint32_t *hashes, const char *const *markers);

struct tracer *tracer_new(const struct tracer_options *options, GError **error);
void tracer_free(struct tracer *tracer);

/* Else the target is held only while its parent-death signal would wake it. */
void tracer_rely_on_guard(const struct tracer *tracer);

/* Takes an array of struct site. */
bool tracer_attach(struct tracer *tracer, const struct object *object, const GArray *sites,
                   const struct catalog *catalog, GError **error);

/* Every context switch on the host pays for this probe, so it is in only while it counts. */
bool tracer_watch_switches(struct tracer *tracer, bool on);

/* Whether the target has been stopped for every library that exports a marker. */
bool tracer_holds_for_runtimes(const struct tracer *tracer);

/* Where the loader has put runtimes since the last call, as struct address_key. */
GArray *tracer_take_runtime_loads(struct tracer *tracer);

/* True once, after the thread that the probes are tied to has exited or been replaced by exec. */
bool tracer_take_loss_of_thread(const struct tracer *tracer);

/* Returns whether the probes were out for a while. */
bool tracer_move(const struct tracer *tracer, pid_t thread);

/* Whether this kernel's return probes are safe in a process with a seccomp filter. */
bool tracer_is_safe_under_seccomp(const struct tracer *tracer);

/* Readable when stacks wait; negative if they are not wanted. */
int tracer_stacks_fd(const struct tracer *tracer);
void tracer_take_stacks(const struct tracer *tracer);

/* Readable when there is anything else to take. Returns whether the target has mapped new code. */
int tracer_news_fd(const struct tracer *tracer);
bool tracer_take_news(struct tracer *tracer, struct mapping_event *news);

void tracer_confirm_return_site(const struct tracer *tracer, struct address_key site);
