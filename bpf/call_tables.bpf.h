/* What the shadow stack needs from the kernel side, and what both kinds of call probe share. */
#pragma once

#include "clocks.bpf.h"
#include "events.bpf.h"
#include "notices.bpf.h"

#include "call_frames.h"

#define STACK_RANK_SHIFT 60
#define GOROUTINE_STACK_TOP 8

/* By function number. User space fills in a row before it attaches the function. */
struct function_traits function_traits[MAX_FUNCTIONS];

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, PAGE_SIZE);
} slow_ticks SEC(".maps");

/* Ticks that are no longer than this are not wanted. User space raises it. */
volatile u64 shortest_kept_tick_ns;
const volatile u64 tick_budget_ns;
u64 ticks_over_budget;

ALWAYS_INLINE const struct function_traits *traits_of(u32 function)
{
    FORGET_RANGE(function);
    return &function_traits[function % MAX_FUNCTIONS];
}

__noinline int keep_tick(u64 stack, u64 elapsed_ns)
{
    struct tick_log *log = bpf_map_lookup_elem(&open_ticks, &stack);

    if (elapsed_ns > tick_budget_ns)
        __sync_fetch_and_add(&ticks_over_budget, 1);
    if (log && elapsed_ns > shortest_kept_tick_ns &&
        bpf_ringbuf_output(&slow_ticks, log, sizeof(*log), 0))
        count_loss(LOST_TICK_BUFFER_FULL, 1);
    bpf_map_delete_elem(&open_ticks, &stack);
    return 0;
}

/*
 * Where a return address is, as a number that falls with each deeper call. Go moves its stacks, so
 * it counts from the top of one. A signal handler's stack ranks below that of a fiber whose switch
 * was not seen, and that below the thread's own, wherever they are in memory.
 */
ALWAYS_INLINE u64 position_of(const struct live_thread *thread, const struct call_stack *stack,
                              u64 sp)
{
    const struct task_struct *task = bpf_get_current_task_btf();

    if (stack->has_wall_time_only)
        return sp - read_word(stack->id + GOROUTINE_STACK_TOP);
    if (sp - task->sas_ss_sp < task->sas_ss_size)
        return sp;
    return sp + ((stack->is_fiber || stack_top_of(thread, sp) ? 2ULL : 1ULL) << STACK_RANK_SHIFT);
}

__noinline int is_intact(struct call_stack *stack, u64 position, u64 return_address)
{
    const u64 trampoline =
        BPF_CORE_READ(bpf_get_current_task_btf(), mm, uprobes_state.xol_area, vaddr);

    if (!stack)
        return false;

    const u64 found =
        read_word(stack->has_wall_time_only ? position + read_word(stack->id + GOROUTINE_STACK_TOP)
                                            : position % (1ULL << STACK_RANK_SHIFT));

    /* A tail call to a function with a return probe replaces the caller's address too. */
    return found == trampoline || (return_address && found == return_address);
}

/* The kernel runs the newest of an instruction's probes first. */
ALWAYS_INLINE bool was_just_taken(struct live_thread *thread, u64 ip, union cookie cookie)
{
    if (thread->taken.ip == ip && thread->taken.subject == cookie.subject &&
        thread->taken.generation > cookie.generation)
        return true;
    thread->taken = (struct taken_hit){ip, cookie.subject, cookie.generation};
    return false;
}

/* Brings a stack up to the event, whose clocks the thread holds. */
ALWAYS_INLINE void catch_up(struct live_thread *thread, struct call_stack *stack, u64 position,
                            u32 entering)
{
    stack->thread = thread->serial;
    stack->tid = thread->history.tid;
    if (stack->depth)
        drop_ended_calls(stack, position, entering);
    stack->unwinds = false;
    charge_top(stack, &thread->clocks);
}

/* Returns whether the call has a frame. */
__noinline int begin_call(struct live_thread *thread, struct call_stack *stack, u32 function,
                          u64 sp)
{
    struct thread_totals *totals = thread && stack ? observe_thread(thread, sp) : 0;
    const struct function_traits *traits = traits_of(function);

    if (!totals)
        return false;

    bool has_frame = push_call(stack, function, position_of(thread, stack, sp), traits->is_hidden);

    thread->history.calls = totals->calls += !is_paused();
    if (!has_frame)
        return false;
    note_depth(totals, stack);
    stack->top.may_tail_call = traits->may_tail_call;
    if (traits->is_tick)
        begin_tick(stack, thread->history.tid);
    return true;
}

/* Just before the call is popped. */
ALWAYS_INLINE void meter_call(const struct call_stack *stack)
{
    struct call_key key = {stack->thread, stack->top.function, 0};
    const struct call_stats *stats = may_throttle && traits_of(key.function)->may_be_throttled
                                         ? bpf_map_lookup_elem(&call_stats, &key)
                                         : 0;

    if (stats)
        meter_hit(key.function, stats->finished.count, stats->finished.sum_ns);
}
