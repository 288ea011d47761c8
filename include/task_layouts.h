/* What is kept of tasks, of the groups that are waited for, and of top-level regions. */
#pragma once

#include "call_stats.h"

/*
 * A path is the length of the longest chain of work that leads somewhere, and in its low bits the
 * last drawn node on that chain. One word holds both, so that one maximum picks both.
 */
#define NODE_BITS 11
#define MAX_NODES (1U << NODE_BITS)
#define MAX_DRAWN_NODES (32 * MAX_NODES)
#define SPAN_OF(path) ((path) >> NODE_BITS)
#define NODE_OF(path) ((u16)((path) % MAX_NODES))

/* Why a region has no span. The first that applies is told. */
enum gap {
    GAP_NONE,
    GAP_START_UNSEEN,
    GAP_TABLE_FULL,
    GAP_SUSPEND,
    GAP_ENQUEUE,
    GAP_PIPELINE,
    GAP_SCAN,
    GAP_FLOW_GRAPH,
    GAP_DEPEND,
    GAP_TASKLOOP,
    GAP_UNTIED,
    GAP_ORDERED,
    GAP_REDUCTION_CONTEXT,
    GAP_SHARED_GROUP,
    GAP_INNER_SPAWN,
    GAP_UNWOUND,
    GAP_TOO_LONG,
    GAP_UNFINISHED,
    GAPS,
};

struct group_key {
    u64 name;  /* an address in the target, or an id of bpfprof's */
    u64 epoch; /* which of a team's barriers */
};

/* An address is soon used again, so a reference also tells one group there from the next. */
struct group_ref {
    u64 name; /* 0 for no group */
    u32 epoch;
    u16 birth;
    u16 node; /* of the wait, in the drawing */
};

/* Strands that something waits for. */
struct group {
    struct group_ref self;
    struct group_ref outer; /* of a scope */
    u64 path;               /* the longest that has arrived */
    u64 region;
    s64 unfinished;
    bool of_root, awaited, reduces;
};

enum join {
    JOIN_PARENT, /* a task group, or the children of one task */
    JOIN_SCOPE,  /* the innermost OpenMP taskgroup, or a reduction's next join */
    JOIN_BARRIER,
    JOINS,
};

/* What a spawn leaves for the task, or a fork for the members of its team. */
struct ticket {
    u64 path;
    u64 region;
    struct group_ref joins[JOINS];
    u32 spawner; /* a thread id, or 0 */
    u32 depth;
    bool drawn;
    bool is_serial; /* its spawner goes on only after it */
    bool final;     /* its children run inside it */
    bool continues; /* a later part of a task that was counted */
    bool contested; /* two forks look the same */
};

enum wait_for {
    WAIT_FOR_NOTHING,
    WAIT_FOR_GROUP,
    WAIT_FOR_CHILDREN,
    WAIT_FOR_SCOPE,
    WAIT_FOR_BARRIER,
    WAIT_FOR_TEAM,
    WAIT_FOR_RUNTIME, /* no work, but no join either */
};

/* A call that is open on the target's stack. */
struct stack_mark {
    u64 sp;
    u64 return_address; /* 0 if it is not known */
};

enum task_kind {
    TASK_CALLER, /* the code that started a region */
    TASK_SPAWNED,
    TASK_MEMBER, /* one thread's share of an OpenMP region */
};

struct task_frame {
    struct ticket ticket;
    struct stack_mark call, wait_call;
    struct group_ref children, awaited;
    u64 task;
    u64 fork;
    u64 work_ns, unreported_ns;
    u64 path_before_join;
    u16 strand; /* its open node in the drawing, or 0 */
    u8 kind, wait_for;
    bool is_root;
};

/* The runtime's doing, in terms that no longer depend on the runtime. */
struct task_event {
    struct stack_mark call;
    u64 task;
    u64 group;
    u64 stack_bytes;
    u8 wait_for;
    u8 gap;
    bool opens_region; /* if it comes outside one */
    bool reduces, inherits_scope, is_serial, is_final, is_detached;
};

/* One thread's tasks in one scheduler. */
struct task_stack {
    struct task_frame top; /* those under it are in a table */
    struct task_event event;
    u64 clock_ns;
    u64 ids;
    u64 lead_ns; /* the top's span less the clock, for other threads to read */
    u32 version; /* odd while the top is being replaced */
    u32 depth;
    u32 thread, tid, image;
    u32 unseen_ends;
    u8 scheduler;
};

struct frame_key {
    u32 thread;
    u32 scheduler;
    u64 depth;
};

/* Regions that share a row. */
struct region_key {
    u64 site;
    u32 image;
    u32 thread;
    u32 unseen_ends; /* if the thread later has more, it was inside an older task all along */
    u16 scheduler;
    u16 gap;
};

struct region_totals {
    u64 regions, wall_ns, work_ns, span_ns, tasks, migrated_tasks;
    u64 team_ns; /* each region's span times its threads */
    u64 threads, max_spawn_depth, max_stack_bytes;
};

struct region {
    struct region_key key;
    struct region_totals totals;
    u64 start_ns;
    u64 path;
    s64 references;
    s64 open_groups; /* that its root made */
    u32 gaps;
    u32 nodes;
    bool ended, drawn;
};

struct node_key {
    u64 region;
    u64 node;
};

/* A strand runs from one event of its task to the next. A join is where strands are waited for. */
struct node {
    u64 start_ns, end_ns; /* as spans */
    u32 tid;
    u16 previous; /* on the longest path to it */
    u16 joins[JOINS];
    bool is_join;
};

ALWAYS_INLINE void raise_to(u64 *maximum, u64 value)
{
    /* Each failure is another thread's success, so this many take as many threads. */
    for (u32 tries = 0; tries < 32; tries++) {
        u64 seen = *(volatile u64 *)maximum;

        if (seen >= value || __sync_val_compare_and_swap(maximum, seen, value) == seen)
            return;
    }
}

ALWAYS_INLINE struct region_key region_row(const struct region *region)
{
    struct region_key key = region->key;
    u32 gaps = region->gaps | (u32)!region->ended << GAP_UNFINISHED;

    key.gap = gaps ? __builtin_popcount((gaps & -gaps) - 1) : GAP_NONE;
    return key;
}

ALWAYS_INLINE void region_totals_add(struct region_totals *sum, const struct region_totals *more)
{
    __sync_fetch_and_add(&sum->regions, more->regions);
    __sync_fetch_and_add(&sum->wall_ns, more->wall_ns);
    __sync_fetch_and_add(&sum->work_ns, more->work_ns);
    __sync_fetch_and_add(&sum->span_ns, more->span_ns);
    __sync_fetch_and_add(&sum->tasks, more->tasks);
    __sync_fetch_and_add(&sum->migrated_tasks, more->migrated_tasks);
    __sync_fetch_and_add(&sum->team_ns, more->team_ns);
    raise_to(&sum->threads, more->threads);
    raise_to(&sum->max_spawn_depth, more->max_spawn_depth);
    raise_to(&sum->max_stack_bytes, more->max_stack_bytes);
}
