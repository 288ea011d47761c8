/* The result of a run: plain data, and all that a report sees. docs/formats.md defines it. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

#include "each.h"
#include "losses.h"

#define PROFILE_VERSION 1

/* Figures are never negative. */
#define NOT_MEASURED (-1)

/* The sources of device times that see every command. */
#define DEVICE_TIME_FROM_POCL "pocl"
#define DEVICE_TIME_FROM_AGENT "agent"

struct time_figures {
    int64_t total_ns, self_ns, wait_ns, child_ns, blocked_ns, runnable_ns, cpu_ns;
};

/* The sums and the histogram are kept so that profiles merge exactly. */
struct duration_figures {
    int64_t count, sum_ns, min_ns, max_ns, mean_ns, stddev_ns, p50_ns, p90_ns, p99_ns;
    char *sum_of_squares; /* in decimal, since it takes 128 bits */
    GArray *histogram;    /* int64_t: each bucket's start, and then its count */
};

struct function_row {
    char *name, *api, *object;
    int64_t calls, open_calls, unwound_calls;
    struct time_figures time;
    struct duration_figures finished;
    bool recursive, throttled;
};

/* A tree is a list of these, in which each comes before those inside it. */
struct call_row {
    char *name;
    int64_t depth, calls, open_calls;
    struct time_figures time;
    bool recursive, throttled;
};

struct depth_row {
    int64_t depth, calls;
};

struct step_row {
    char *name;
    int64_t times;
};

struct thread_row {
    int64_t pid, tid;
    char *name;
    int64_t max_depth, max_stack_bytes, touched_stack_bytes, stack_limit_bytes, steals,
        failed_steals;
    GPtrArray *functions, *tree, *depths, *deepest_path;
    int64_t process;
};

struct tick_call_row {
    char *name;
    int64_t depth, offset_ns, total_ns, calls;
};

struct slow_tick_row {
    int64_t tid, start_ns, duration_ns;
    bool is_cut;
    GPtrArray *calls;
};

struct tick_function_row {
    char *name;
    int64_t calls, total_ns, ns_per_tick;
    double calls_per_tick;
    bool throttled;
};

struct ticks {
    char *function;
    struct duration_figures lengths;
    int64_t budget_ns, over_budget;
    double per_second;
    GPtrArray *functions, *slowest;
};

struct kernel_row {
    char *name, *api, *device;
    int64_t launches, host_ns, device_ns, device_min_ns, device_max_ns, timed_launches;
    int64_t start_delay_ns, max_start_delay_ns; /* the first is a sum over the timed launches */
    char *device_time_source;
    bool throttled;
};

struct transfer_row {
    char *api, *kind;
    int64_t count, blocking_count, bytes, host_ns, device_ns, timed_count;
    char *device_time_source;
    bool throttled;
};

/* From its first timed command's start to its last one's end, a device is busy or idle. */
struct device_row {
    char *api, *device;
    int64_t busy_ns, idle_ns, idle_gaps, longest_idle_ns;
    int64_t process;
};

struct event_row {
    char *kind; /* "call", "kernel" or "transfer" */
    char *name, *device;
    int64_t pid, tid, start_ns, duration_ns;
    int64_t command; /* the same in a call and in the work that it sent to a device */
};

struct timeline {
    int64_t capacity, dropped;
    GPtrArray *events; /* by their start */
};

struct context_row {
    char *api;
    int64_t id;
    bool whole_life;
    int64_t queues, buffers, images, allocated_bytes, live_bytes, peak_bytes;
    GPtrArray *kernels, *transfers;
    int64_t process;
};

/* One launch or transfer, or all the launches of a kernel that look the same. */
struct command_row {
    char *name, *api, *device, *queue, *grid, *block, *time_source;
    int64_t context, tid, call_index, shared_bytes, bytes, launches, duration_ns;
};

struct wait_row {
    char *api, *kind;
    int64_t count, total_ns;
};

struct range_row {
    char *name, *kind;
    int64_t depth, count, total_ns, launches;
};

struct timer_row {
    char *name;
    int64_t count, device_ns;
};

struct frame_row {
    char *name, *object;
    int64_t address;
};

struct stack_row {
    char *function;
    int64_t count, depth;
    bool truncated;
    GPtrArray *frames;
};

struct worker_row {
    int64_t tid;
    char *name;
    int64_t steals, failed_steals, cas_ops, steal_ns, tasks, migrated_tasks;
};

struct steal_row {
    int64_t thief, victim, steals;
};

struct speedup_row {
    int64_t cores;
    double at_least, at_most;
};

struct node_row {
    int64_t id, tid, start_ns, work_ns, after, before;
    bool critical;
};

struct region_row {
    char *site, *object, *span_unknown;
    int64_t count, wall_ns, work_ns, span_ns, threads;
    int64_t tasks, migrated_tasks, max_spawn_depth, max_stack_bytes, dag_span_ns;
    double parallelism, imbalance;
    bool dag_is_cut;
    GPtrArray *speedups, *dag;
};

struct scheduler_row {
    char *runtime, *span_unknown;
    int64_t steals, failed_steals, cas_ops, steal_ns;
    int64_t tasks, migrated_tasks, work_ns, span_ns, max_spawn_depth, max_stack_bytes, probe_ns;
    struct duration_figures task_lengths;
    bool throttled;
    double parallelism;
    GPtrArray *workers, *steal_matrix, *speedups, *regions;
};

struct thread_time_row {
    int64_t tid;
    char *name;
    int64_t cpu_ns, runnable_ns, blocked_ns, voluntary_switches, involuntary_switches, migrations;
};

/* Other rows name theirs as `process`: its place in the list, from 1. Pids repeat across hosts. */
struct process_row {
    char *program, *host;
    int64_t pid, rank, duration_ns, cpu_ns, calls, call_ns, wait_ns, launches, device_ns, steals;
    bool throttled;
};

struct finding {
    char *rule, *severity, *message;
    int64_t count;
};

struct lost {
    int64_t total;
    int64_t by_cause[LOSS_CAUSES];
};

struct profile {
    char *program, *host;
    int64_t pid, duration_ns, paused_ns, allocation_ns, overhead_ns, cpus, hypervisor_steal_ns;
    GPtrArray *functions, *threads, *kernels, *transfers, *schedulers, *findings;
    GPtrArray *contexts, *launch_shapes, *longest_kernels, *longest_transfers, *waits, *ranges;
    GPtrArray *gpu_timers, *stacks, *thread_times, *devices;
    int64_t rank;              /* in an MPI or Slurm job */
    GPtrArray *processes;      /* empty unless there are several, or the profile is a merge */
    struct timeline *timeline; /* may be null */
    struct ticks *ticks;       /* may be null */
    struct lost lost;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);

typedef struct profile Profile;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_free)

G_GNUC_PRINTF(5, 6)
void profile_add_finding(struct profile *profile, const char *rule, const char *severity,
                         int64_t count, const char *format, ...);

/* Puts what matters most first in every list. */
void profile_sort(struct profile *profile);

/* Sums one figure over a list of rows; not measured if any row's is not. */
int64_t sum_of_rows(const GPtrArray *rows, size_t offset);
#define SUM(rows, type, member) sum_of_rows(rows, offsetof(struct type, member))

/* Leaves out the rows that lack the figure. */
int64_t sum_of_measured(const GPtrArray *rows, size_t offset);
#define SUM_OF_MEASURED(rows, type, member) sum_of_measured(rows, offsetof(struct type, member))

int64_t add_figures(int64_t a, int64_t b);

/* The time of all the row's commands; not measured if only some were timed. */
int64_t whole_kernel_time(const struct kernel_row *row);
int64_t whole_transfer_time(const struct transfer_row *row);
int64_t whole_time_of_kernels(const GPtrArray *kernels);

/* Whether something was lost that belongs in the sums of times. */
bool lost_from_sums(const struct lost *lost);

/* Rounds to the thousandths that a saved profile keeps. */
double ratio_of(double value);

/* Time in the function itself, on a CPU or not. */
int64_t own_time(const struct time_figures *time);
int64_t own_time_of_all(const GPtrArray *functions);

/* For sorting. */
int larger_first(int64_t a, int64_t b);

/* The largest comes first, and equals keep their order. */
void sort_by_figure(GPtrArray *rows, size_t offset);
#define SORT_BY(rows, type, member) sort_by_figure(rows, offsetof(struct type, member))
