/* Entry to and return from a function of a GPU API, whose return the kernel catches. */
#pragma once

#include "agent.bpf.h"
#include "call_tables.bpf.h"
#include "hip_device.bpf.h"
#include "stacks.bpf.h"

#include "gpu/open_commands.h"

/* By function number. User space fills in a row before it attaches the function. */
struct api_call api_calls[MAX_FUNCTIONS];

ALWAYS_INLINE const struct api_call *api_call_of(u32 function)
{
    FORGET_RANGE(function);
    return &api_calls[function % MAX_FUNCTIONS];
}

ALWAYS_INLINE bool is_left_to_agent(const struct api_call *call)
{
    return call->is_wrapped && agent.has_opencl;
}

__noinline int follow_call(struct live_thread *thread)
{
    if (!thread)
        return 0;

    const u32 function = thread->stack.top.function;
    const struct entry_registers *registers = &thread->registers;
    const struct api_call *call = api_call_of(function);

    pass_gate(call, thread->history.tid, registers->sp);
    if ((is_left_to_agent(call) || open_command(thread, call)) && record_stacks &&
        is_worth_a_stack(call) && !is_paused())
        sample_stack(registers, function, stack_top_of(thread, registers->sp));
    return 0;
}

/* Returns whether the call has a frame, which its return must close. */
__noinline int enter_call(struct live_thread *thread, u32 function, u32 site)
{
    if (!thread)
        return false;

    struct call_stack *stack = &thread->stack;
    struct frame *top = &stack->top;
    const u64 position = position_of(thread, stack, thread->registers.sp);

    catch_up(thread, stack, position, function);
    /* A loader or a shim is passing its call on to the same function in another library. */
    if (stack->depth && top->function == function && top->site != site)
        return false;
    if (!begin_call(thread, stack, function, thread->registers.sp))
        return false;
    top->return_address = 0;
    top->site = site;
    if (top->open_returns++ < MAX_RETURN_PROBES)
        return true;
    forget_call(stack);
    count_loss(LOST_TOO_DEEP, 1);
    return false;
}

/* Returns 1 + the index of the command that has ended, or 0. */
__noinline int leave_call(struct live_thread *thread, u32 site, u64 sp, u64 result)
{
    if (!thread)
        return 0;

    struct call_stack *stack = &thread->stack;
    const struct frame *top = &stack->top;
    const u64 position = position_of(thread, stack, sp);

    catch_up(thread, stack, position, NO_SUBJECT);
    /* A tail call to a function that -f times may have ended unseen. */
    return_calls(stack, position);
    if (!stack->depth || top->position != position || top->site != site)
        return 0;

    const struct api_call *call = api_call_of(top->function);
    const u32 ended = is_left_to_agent(call) ? 0 : close_command(thread, call, result);

    meter_call(stack);
    pop_call(stack, true);
    return_calls(stack, position);
    return (int)ended;
}

/* Where a throttled hipSetDevice keeps its probe, that is for the calls that change the device. */
ALWAYS_INLINE bool is_passed_over(const struct live_thread *thread, u32 function,
                                  u32 first_argument)
{
    return is_throttled(function) &&
           (api_call_of(function)->role != ROLE_SET_DEVICE ||
            (thread->history.device && first_argument == thread->history.device - 1));
}

/* The way from this probe to the function is in the call's time: it is not measured alone. */
ALWAYS_INLINE bool on_entry(struct pt_regs *ctx)
{
    struct live_thread *thread = counting ? current_thread() : 0;
    const union cookie cookie = {bpf_get_attach_cookie(ctx)};

    if (!thread || was_just_taken(thread, ctx->ip, cookie) || is_agents_call(ctx->sp))
        return false;
    if (is_passed_over(thread, cookie.subject, ctx->di)) {
        add_probe_cost(thread, trap_cost(cookie.stepped));
        return false;
    }
    start_handler(thread);
    save_registers(&thread->registers, ctx);

    bool has_frame = enter_call(thread, cookie.subject, cookie.site);

    if (has_frame) {
        read_current_device(thread, cookie.site, ctx->ip);
        follow_call(thread);
    }
    end_handler(thread, has_frame ? cookie.stepped * time_since(trap_ns[0], trap_ns[1])
                                  : trap_cost(cookie.stepped));
    return has_frame;
}

ALWAYS_INLINE void on_return(struct pt_regs *ctx)
{
    struct live_thread *thread = counting ? known_thread(bpf_get_current_task_btf()) : 0;
    const union cookie cookie = {bpf_get_attach_cookie(ctx)};

    if (!thread)
        return;
    start_handler(thread);

    u32 ended = leave_call(thread, cookie.site, ctx->sp - sizeof(u64), ctx->ax);

    if (ended)
        finish_command(command_at(thread, ended - 1), &thread->history);
    end_handler(thread, trap_ns[0]);
}

SEC("uprobe")
int call_entry(struct pt_regs *ctx)
{
    on_entry(ctx);
    return 0;
}

SEC("uprobe")
int call_return(struct pt_regs *ctx)
{
    on_return(ctx);
    return 0;
}

/* Both ends in one link. Returning 1 at the entry declines the return probe. */
SEC("uprobe")
int call_session(struct pt_regs *ctx)
{
    /* bpf_session_is_return() would tell too, but its signature differs between kernels. */
    if (ctx->ip != bpf_get_func_ip(ctx)) {
        on_return(ctx);
        return 0;
    }

    int decline = !on_entry(ctx);

    FORGET_RANGE(decline);
    return decline & 1;
}

/* For trying out the kernel's probes on bpfprof's own code. */
SEC("uprobe")
int do_nothing(void *ctx __attribute__((unused)))
{
    return 0;
}
