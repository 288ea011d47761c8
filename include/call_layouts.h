/* Open calls, and what is kept of those that have ended. Compiled for BPF and for the host. */
#pragma once

#include "call_stats.h"

#define MAX_DEPTH 2048

/* The kernel follows no more nested returns in a thread. */
#define MAX_RETURN_PROBES 64

/* The first two stand still while the run is paused. */
struct clocks {
    u64 wall_ns;
    u64 off_cpu_ns;
    u64 runnable_ns; /* the part of that in which it waited for a CPU */
    u64 probe_ns;
};

struct frame {
    u64 position;       /* of the return address; see position_of() */
    u64 return_address; /* 0 if the kernel has replaced it, to catch the return */
    u64 path, parent_path;
    u64 began_ns;
    struct call_time time;
    u16 function;
    u16 called;       /* the function that was called there, before any tail calls */
    u16 site;         /* two libraries may export the same function */
    u8 open_commands; /* this call's, if it has a role, and those of the calls around it */
    u8 open_returns;  /* the same for return probes */
    u8 tick_slot;     /* 1 + its place in the tick's log, or 0 */
    bool has_command;
    bool is_counted; /* it was not entered in a pause */
    bool is_hidden;  /* its time is its caller's */
    bool is_tick;    /* the outermost call of the tick function */
    bool may_tail_call;
    bool may_end_unseen; /* it has jumped to other code, whose return has no probe yet */
};

/* Of a thread, a fiber or a goroutine. */
struct call_stack {
    struct frame top; /* those under it are in a table */
    struct clocks last;
    u64 id;
    u64 clock_ns; /* all the time that it has been charged */
    u32 depth;
    u32 hidden_frames;
    u32 thread, tid; /* that last ran it */
    bool unwinds;    /* an exception or a longjmp has begun since the last event */
    bool reenters;   /* the next entry is a loop's */
    bool is_fiber;
    bool has_wall_time_only; /* it moves between threads unseen */
};

struct frame_place {
    u64 stack;
    u64 depth;
};

struct call_key {
    u32 thread;
    u16 function;
    u16 histogram_row; /* 0 in the map of call_stats */
};

/* A path is a hash of the functions from the outermost call inwards. */
struct path_key {
    u64 path;
    u64 thread;
};

ALWAYS_INLINE u64 path_into(u64 path, u32 function)
{
    return (path ^ path >> 29) * 0xbf58476d1ce4e5b9 + (function + 1ULL) * 0x9e3779b97f4a7c15;
}

struct path_totals {
    u64 parent;
    u64 calls, open_calls;
    struct call_time time;
    u16 function;
    bool is_known; /* the rest has been filled in */
};

#define TICK_CALLS 126

/* All the calls on one path in one tick. */
struct tick_call {
    u64 path;
    u64 offset_ns, total_ns;
    u32 calls;
    u16 function;
    u8 parent_slot;
};

struct tick_log {
    u64 began_ns; /* on the wall clock */
    u64 start_ns; /* on its stack's */
    u32 tid;
    u32 count;
    bool is_cut;
    struct tick_call calls[TICK_CALLS];
};

/* The state is twice the time paused so far; in a pause, twice the time of its start, plus 1. */
ALWAYS_INLINE u64 without_pauses(u64 ns, u64 pause_state)
{
    return pause_state % 2 ? pause_state / 2 : ns - pause_state / 2;
}

ALWAYS_INLINE u64 time_since(u64 then, u64 now)
{
    return (s64)(now - then) > 0 ? now - then : 0;
}

ALWAYS_INLINE u64 at_most(u64 value, u64 limit)
{
    return value < limit ? value : limit;
}

/* Gives the time since the stack's last event to its top call. */
ALWAYS_INLINE void charge_top(struct call_stack *stack, const struct clocks *now)
{
    struct call_time *time = &stack->top.time;
    u64 wall_ns = time_since(stack->last.wall_ns, now->wall_ns), off_cpu_ns = 0, runnable_ns = 0;

    if (!stack->has_wall_time_only) {
        wall_ns = time_since(now->probe_ns - stack->last.probe_ns, wall_ns);
        off_cpu_ns = at_most(time_since(stack->last.off_cpu_ns, now->off_cpu_ns), wall_ns);
        runnable_ns = at_most(time_since(stack->last.runnable_ns, now->runnable_ns), off_cpu_ns);
    }
    time->elapsed_ns += wall_ns;
    time->self_ns += wall_ns - off_cpu_ns;
    time->cpu_ns += wall_ns - off_cpu_ns;
    time->blocked_ns += off_cpu_ns - runnable_ns;
    time->runnable_ns += runnable_ns;
    stack->clock_ns += wall_ns;
    stack->last = *now;
}

ALWAYS_INLINE void charge_caller(struct call_time *caller, const struct call_time *call,
                                 bool is_hidden)
{
    caller->elapsed_ns += call->elapsed_ns;
    caller->cpu_ns += call->cpu_ns;
    if (!is_hidden)
        return;
    caller->self_ns += call->self_ns;
    caller->blocked_ns += call->blocked_ns;
    caller->runnable_ns += call->runnable_ns;
}

/* For a fiber that comes back, perhaps on another thread, whose other clocks are its own. */
ALWAYS_INLINE void charge_parked(struct call_stack *stack, const struct clocks *now)
{
    u64 parked_ns = time_since(stack->last.wall_ns, now->wall_ns);

    stack->top.time.elapsed_ns += parked_ns;
    stack->top.time.blocked_ns += parked_ns;
    stack->clock_ns += parked_ns;
    stack->last = *now;
}
