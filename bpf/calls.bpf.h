/* Entry to and return from a probed function. */
#pragma once

#include "threads.bpf.h"

#include "commands.bpf.h"
#include "stacks.bpf.h"

TABLE(call_stats, struct call_key, struct call_stats, 262144);
TABLE(histograms, struct call_key, struct histogram_row, 524288);

/* By function number. User space fills in a row before it attaches the function. */
struct api_call api_calls[MAX_FUNCTIONS];

ALWAYS_INLINE const struct api_call *api_call_of(u32 function)
{
    FORGET_RANGE(function);
    return &api_calls[function % MAX_FUNCTIONS];
}

/*
 * Drops the calls that will never return. The stack pointer shows those below it. One above it is
 * open only while its return address still points at the kernel's trampoline.
 */
__noinline int drop_unwound_calls(u64 sp)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct live_thread *thread = known_thread(task);

    if (!thread)
        return 0;

    u64 trampoline = BPF_CORE_READ(task, mm, uprobes_state.xol_area, vaddr);

    for (u32 i = 0; i < MAX_DEPTH; i++) {
        struct frame *top = shadow_stack_top(&thread->stack);

        if (!top || (top->sp >= sp && read_word(top->sp) == trampoline))
            break;
        thread->stack.depth--;
        count_loss(LOST_UNWOUND, 1);
    }
    return 0;
}

ALWAYS_INLINE struct command *command_at(struct live_thread *thread, u32 index)
{
    FORGET_RANGE(index);
    return &thread->commands[index % MAX_OPEN_COMMANDS];
}

/* One export that calls another with the same role makes one command, not two. */
ALWAYS_INLINE bool is_part_of_command(struct live_thread *thread, const struct frame *frame,
                                      const struct api_call *call)
{
    if (!frame->open_commands)
        return false;

    const struct api_call *outer = &command_at(thread, frame->open_commands - 1)->call;

    /* OpenCL's exports nest only through the program's callbacks, or through a vendor's exports. */
    return call->role == outer->role &&
           (call->api == API_HIP || call->role == ROLE_LAUNCH || call->role == ROLE_TRANSFER);
}

ALWAYS_INLINE void open_command(struct live_thread *thread, struct frame *frame,
                                const struct entry_registers *registers)
{
    struct command *command = command_at(thread, frame->open_commands++);

    command->call = *api_call_of(frame->function);
    command->function = frame->function;
    command->thread = thread->serial;
    save_arguments(command, registers);
    begin_command(command, &thread->history);
    if (record_stacks && is_worth_a_stack(&command->call))
        sample_stack(registers, frame->function, stack_top_of(thread, registers->sp));
}

/* Returns whether the call has a frame, which its return must close. */
__noinline int enter_call(struct live_thread *thread, u32 function, u32 site)
{
    if (!thread)
        return false;

    const struct entry_registers *registers = &thread->registers;
    struct shadow_stack *stack = &thread->stack;

    if (stack->depth)
        drop_unwound_calls(registers->sp);
    if (shadow_stack_is_forwarding(stack, function, site))
        return false;

    struct call_key key = {thread->serial, function, 0};
    struct call_stats *stats = find_or_add(&call_stats, &key, LOST_CALL_TABLE_FULL);
    struct thread_totals *totals = observe_thread(thread, registers->sp);

    if (!stats || !totals)
        return false;
    stats->calls++;
    thread->history.calls = ++totals->calls;

    struct frame *frame = shadow_stack_push(stack, function, site, registers->sp);
    const struct api_call *call = api_call_of(function);

    if (!frame) {
        count_loss(LOST_TOO_DEEP, 1);
        return false;
    }
    if (stack->depth > totals->max_depth)
        totals->max_depth = stack->depth;
    if (stack->depth > 1)
        frame->open_commands = shadow_stack_at(stack, stack->depth - 2)->open_commands;
    if (!call->inert && call->role != ROLE_WAIT && stack->depth == 1)
        thread->history.idle_queue = 0;
    if (call->role != ROLE_NONE && !is_part_of_command(thread, frame, call)) {
        if (frame->open_commands == MAX_OPEN_COMMANDS)
            count_loss(LOST_TOO_DEEP, 1);
        else
            open_command(thread, frame, registers);
    }
    /* Last, so that the work above is not in the call's time. */
    frame->start_ns = bpf_ktime_get_ns();
    return true;
}

__noinline int count_duration(u32 thread, u32 function, u64 elapsed_ns)
{
    u32 bucket = histogram_bucket(elapsed_ns);
    struct call_key key = {thread, function, bucket / HISTOGRAM_ROW_SIZE};

    count_in_histogram(&histograms, &key, bucket);
    return 0;
}

__noinline int leave_call(u32 site, u64 sp, u64 result)
{
    u64 now_ns = bpf_ktime_get_ns();
    struct live_thread *thread = known_thread(bpf_get_current_task_btf());

    if (!thread)
        return 0;

    struct shadow_stack *stack = &thread->stack;
    u32 unwound = shadow_stack_unwind(stack, sp);
    struct frame *frame = shadow_stack_returning(stack, site, sp);

    if (unwound)
        count_loss(LOST_UNWOUND, unwound);
    if (!frame)
        return 0;

    struct call_time time = shadow_stack_pop(stack, now_ns);
    struct call_key key = {thread->serial, frame->function, 0};
    struct call_stats *stats = bpf_map_lookup_elem(&call_stats, &key);

    if (stats)
        call_stats_add_finished(stats, time);
    count_duration(key.thread, key.function, time.elapsed_ns);

    struct frame *caller = shadow_stack_top(stack);
    struct command *command = 0;

    if (frame->open_commands > (caller ? caller->open_commands : 0))
        command = command_at(thread, frame->open_commands - 1);
    /* A runtime's calls to itself are not the program's to mend. */
    if (!caller)
        note_failure(api_call_of(key.function), &key, result, command);
    if (!command)
        return 0;
    command->result = result;
    command->host_ns = time.elapsed_ns;
    return finish_command(command, &thread->history);
}

ALWAYS_INLINE bool on_entry(struct pt_regs *ctx)
{
    struct live_thread *thread = counting ? current_thread() : 0;
    u64 cookie = bpf_get_attach_cookie(ctx);

    if (!thread)
        return false;
    save_registers(&thread->registers, ctx);
    return enter_call(thread, COOKIE_FUNCTION(cookie), COOKIE_SITE(cookie));
}

ALWAYS_INLINE void on_return(struct pt_regs *ctx)
{
    if (counting)
        leave_call(COOKIE_SITE(bpf_get_attach_cookie(ctx)), ctx->sp - sizeof(u64), ctx->ax);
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
