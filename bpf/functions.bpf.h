/*
 * The functions that the user named. They may throw, or switch or move their stacks, so no return
 * address is touched: each way out has a probe of its own.
 */
#pragma once

#include "call_tables.bpf.h"
#include "registers.bpf.h"
#include "stack_use.bpf.h"

#define IDLE_HASH_BITS 16

/* Of fibers that are not running, by where they left off, and of goroutines, by their address. */
TABLE(other_stacks, u64, struct call_stack, 65536);

/* True once user space has put a probe there. */
TABLE(return_sites, struct address_key, bool, MAX_RETURN_SITES);

/* By a hash of thread and instruction: the hits in a row that were no open call's. */
static u16 idle_hits[1 << IDLE_HASH_BITS];

/*
 * A probe may lie in the way of other calls than its own: after a call, or in code that its
 * function jumps to. It is throttled for those hits too, unless another probe there needs the trap.
 */
__noinline int meter_site(u64 ip, u32 subject, u32 was_ours)
{
    if (!may_throttle || !counting)
        return 0;

    u16 *hits = &idle_hits[(ip ^ bpf_get_current_pid_tgid() << 44) * 0x9e3779b97f4a7c15 >>
                           (64 - IDLE_HASH_BITS)];

    if (was_ours || is_paused()) {
        if (*hits)
            *hits = 0;
    } else if (++*hits % HITS_IN_BATCH == 0 &&
               (is_return_site(subject) ||
                (subject < MAX_FUNCTIONS && traits_of(subject)->may_be_throttled))) {
        meter_hit(subject, HITS_IN_BATCH, 0);
    }
    return 0;
}

/* At the entry, since some calls end with their tail callees, or unseen. */
__noinline int meter_entry(const struct call_stack *stack)
{
    if (!stack || !may_throttle || !stack->top.is_counted ||
        !traits_of(stack->top.function)->may_be_throttled)
        return 0;

    struct call_key key = {stack->thread, stack->top.function, 0};
    const struct call_stats *stats = bpf_map_lookup_elem(&call_stats, &key);

    /* The first has the inner calls of a recursion, and the second the calls that ended unseen. */
    if (stats)
        meter_hit(key.function, stats->calls,
                  stats->finished.sum_ns > stats->time.elapsed_ns ? stats->finished.sum_ns
                                                                  : stats->time.elapsed_ns);
    return 0;
}

/* Null for a goroutine that has no open call and is not entering one. */
ALWAYS_INLINE struct call_stack *stack_of_goroutine(u64 goroutine, bool is_entering)
{
    struct call_stack *stack = is_entering
                                   ? find_or_add(&other_stacks, &goroutine, LOST_CALL_TABLE_FULL)
                                   : bpf_map_lookup_elem(&other_stacks, &goroutine);

    if (stack) {
        stack->id = goroutine;
        stack->has_wall_time_only = true;
    }
    return stack;
}

__noinline int leave_fiber(struct live_thread *thread, u64 sp)
{
    if (!thread)
        return 0;

    struct call_stack *stack = &thread->stack;
    struct call_stack *parked =
        stack->depth ? find_or_add(&other_stacks, &sp, LOST_CALL_TABLE_FULL) : 0;

    if (parked)
        *parked = *stack;
    *stack = (struct call_stack){.id = new_stack_id(thread), .is_fiber = true};
    return 0;
}

/* The time for which it was parked is a wait. */
ALWAYS_INLINE void resume_fiber(struct live_thread *thread, u64 sp)
{
    const struct call_stack *parked = bpf_map_lookup_elem(&other_stacks, &sp);

    if (!parked)
        return;

    struct call_stack *stack = &thread->stack;

    drop_ended_calls(stack, ~0ULL, NO_SUBJECT);
    *stack = *parked;
    bpf_map_delete_elem(&other_stacks, &sp);
    charge_parked(stack, &thread->clocks);
}

/* The callee returns straight to this call's caller, so that is where the probe must go. */
__noinline int jump_out(struct call_stack *stack)
{
    if (!stack)
        return 0;

    struct address_key key = address_key(stack->top.return_address);
    const bool *has_probe = bpf_map_lookup_elem(&return_sites, &key), not_yet = false;

    stack->top.may_end_unseen = !has_probe || !*has_probe;
    if (!has_probe && add_row(&return_sites, &key, &not_yet))
        give_notice(NOTICE_RETURN_SITE, key.address);
    return 0;
}

/* Returns whether the hit was any open call's. */
__noinline int take_function_event(struct live_thread *thread, struct call_stack *stack, u64 word,
                                   u64 sp)
{
    if (!thread || !stack)
        return false;

    const union cookie cookie = {word};
    const u64 position = position_of(thread, stack, sp);
    const bool enters = cookie.enters && !stack->reenters && !is_throttled(cookie.subject);
    struct frame *top = &stack->top;

    if (cookie.enters)
        stack->reenters = false;
    catch_up(thread, stack, position, enters ? cookie.subject : NO_SUBJECT);
    if (enters && begin_call(thread, stack, cookie.subject, sp)) {
        top->return_address = read_word(sp) ?: 1;
        meter_entry(stack);
    }
    if (cookie.leaving == JUMPS_TO_ENTRY) {
        stack->reenters = true;
        if (traits_of(cookie.subject)->may_be_throttled)
            meter_hit(cookie.subject, ++thread->loop_turns, 0);
    }
    if (cookie.leaving == STAYS || cookie.leaving == JUMPS_TO_ENTRY)
        return true;
    if (!stack->depth || top->position != position)
        return false;
    if (cookie.leaving == JUMPS_OUT)
        jump_out(stack);
    else
        return_calls(stack, position);
    return true;
}

/* What happens around the timed functions, and changes which of their calls are open. */
__noinline int take_stack_event(struct live_thread *thread, struct call_stack *stack, u64 word,
                                u64 sp)
{
    const union cookie cookie = {word};

    if (!thread || !stack)
        return false;
    if (cookie.subject == SUBJECT_FIBERS && cookie.leaving == RETURNS)
        resume_fiber(thread, sp);
    if (!cookie.enters)
        return true;
    /* A catch comes where the call that threw was. Any of the others may be a tail call. */
    catch_up(thread, stack, position_of(thread, stack, sp) + (cookie.subject == SUBJECT_CATCH),
             NO_SUBJECT);
    if (cookie.subject == SUBJECT_FIBERS)
        leave_fiber(thread, sp);
    else if (cookie.subject == SUBJECT_THREAD_END)
        measure_stack(thread);
    else
        stack->unwinds = cookie.subject == SUBJECT_UNWINDING;
    return true;
}

SEC("uprobe")
int function_event(struct pt_regs *ctx)
{
    union cookie cookie = {bpf_get_attach_cookie(ctx)};
    struct task_struct *task = bpf_get_current_task_btf();
    const u64 ip = ctx->ip;
    const bool is_function = cookie.subject < MAX_FUNCTIONS;
    /* A thread that only passes other code's exits is not one to report. */
    const bool may_be_new =
        (is_function && cookie.enters) || cookie.is_go || cookie.subject == SUBJECT_FIBERS;
    struct live_thread *thread = !counting ? 0 : may_be_new ? current_thread() : known_thread(task);

    if (!thread) {
        meter_site(ip, cookie.subject, false);
        return 0;
    }
    if (was_just_taken(thread, ip, cookie))
        return 0;
    if (!condition_holds(cookie.condition, ctx->flags))
        cookie.leaving = STAYS;
    /* A branch that goes on in the function: timing this handler would take longer than it does. */
    if (!cookie.enters && !cookie.leaving && !cookie.is_go) {
        add_probe_cost(thread, trap_cost(false));
        meter_site(ip, cookie.subject,
                   thread->stack.depth && thread->stack.top.function == cookie.subject);
        return 0;
    }
    start_handler(thread);

    const u64 sp = value_at(ctx, cookie.place), goroutine = ctx->r14;
    struct call_stack *stack =
        cookie.is_go ? stack_of_goroutine(goroutine, cookie.enters) : &thread->stack;
    bool was_ours = true;

    if (!is_function && !is_return_site(cookie.subject))
        take_stack_event(thread, stack, cookie.word, sp);
    else if (cookie.enters || cookie.leaving)
        was_ours = take_function_event(thread, stack, cookie.word, sp);

    meter_site(ip, cookie.subject, was_ours && !is_throttled(cookie.subject));

    /* Functions that end in the same code have a probe each there, but share the trap. */
    const u64 cost_ns = end_handler(thread, was_ours ? trap_cost(cookie.stepped) : 0);

    if (cookie.is_go && stack) {
        stack->last.wall_ns += is_paused() ? 0 : cost_ns;
        if (!stack->depth && !stack->reenters)
            bpf_map_delete_elem(&other_stacks, &goroutine);
    }
    return 0;
}
