/* What the planner tells the BPF side of a scheduler's probes, and what comes back. */
#pragma once

#include "places.h"
#include "task_layouts.h"

#define MAX_ACTIONS 4096
#define MAX_ACTIONS_AT_SITE 8
#define POINT_VALUES 4

enum scheduler {
    SCHEDULER_TBB,
    SCHEDULER_LIBOMP,
    SCHEDULER_LIBGOMP,
    SCHEDULER_RAYON,
    SCHEDULER_GO,
    SCHEDULER_CUSTOM,
    SCHEDULERS,
};

/* The first value is always the stack pointer as it is at the call's entry; these take the rest. */
enum action_kind {
    STEAL_TRIED, /* the queue, unless it is the thread's own on its stack */
    STEAL_SWAPPED,
    STEAL_AIMED, /* where the route to the victim starts */
    STEAL_WON,
    STEAL_RETURNED, /* the result */
    TASK_DESCRIBED, /* OpenMP's flags, and the value of the if clause */
    TASK_SPAWN,     /* the task, and its group or 0 */
    TASK_ENQUEUE,   /* the task */
    TASK_BEGIN,     /* the task */
    TASK_BEGIN_INLINE,
    TASK_END,  /* the task to run next, or 0 */
    TASK_WAIT, /* the group */
    TASK_RESUME,
    TASK_OPEN_SCOPE,
    TASK_FORK,         /* the function and its data; for libomp's, then how many arguments */
    TASK_BEGIN_MEMBER, /* the function and its data; for libomp's, the arguments and how many */
    TASK_MAY_COMBINE,
    TASK_FREE, /* the object and its size */
    TASK_SUSPEND,
    TASK_GAP,
};

/* Which runtime's way of passing things an action reads. */
enum dialect {
    DIALECT_PLAIN,
    DIALECT_KMP,
    DIALECT_SERIAL, /* a team of one, or a task that is not deferred */
};

/* Which results of a steal function mean success. */
struct steal_rule {
    s64 value;
    u8 ignored_bits; /* of the result's 64, from the top */
    bool if_less, if_equal, if_greater;
};

ALWAYS_INLINE bool steal_rule_holds(const struct steal_rule *rule, u64 result)
{
    s64 value = (s64)(result << rule->ignored_bits % 64) >> rule->ignored_bits % 64;

    return value < rule->value   ? rule->if_less
           : value > rule->value ? rule->if_greater
                                 : rule->if_equal;
}

#define MAX_HOPS 2
#define VICTIM_CANDIDATES 2

/* From a value to a word that only the victim keeps. */
struct victim_route {
    short offsets[MAX_HOPS];
    u8 hops;
    u8 candidate; /* where a layout has changed, each is tried */
};

/* Where a thread keeps that word: around its thread pointer, or in what a word there points to. */
struct owner_rule {
    short first_word, words;
    u8 first_inner_word, inner_words;
    bool inner_is_on_stack;
};

struct action {
    struct place values[POINT_VALUES];
    struct steal_rule rule;
    struct victim_route route;
    struct owner_rule owner;
    u8 kind, scheduler, condition, dialect, wait_for, gap;
    bool stepped;
    bool has_next; /* at the same instruction */
};

struct worker_key {
    u32 thread;
    u32 scheduler;
};

/* Outlives the thread. */
struct worker_totals {
    u64 steals, failed_steals, cas_ops, steal_ns;
    u64 tasks, migrated_tasks;
    u64 probe_ns;
    struct durations task_lengths;
    u32 unseen_ends;
};

struct steal_key {
    struct worker_key thief;
    u32 victim; /* a thread id */
};

struct task_length_key {
    struct worker_key worker;
    u32 histogram_row;
};
