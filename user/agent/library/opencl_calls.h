/* A wrapped call, from its entry to its return. */
#pragma once

#include "leaf_calls.h"
#include "opencl_disguise.h"

/* For calls that were under way when the tables changed. */
#define GRACE_MS 100

ALWAYS_INLINE const struct wrapped_function *function_of(const struct call *call)
{
    return &session.memory->opencl.functions[call->slot];
}

ALWAYS_INLINE void charge_until(struct live_thread *live, u64 now_ns)
{
    live->clocks.wall_ns = now_ns;
    charge_top(&live->stack, &live->clocks);
}

/* A callback may leave its call by an exception or a longjmp. */
static void drop_abandoned_calls(struct live_thread *live, u64 sp)
{
    const struct frame *top = &live->stack.top;

    while (live->stack.depth &&
           (top->position <= sp || (is_on_stack(live, top->position) &&
                                    read_word(top->position) != top->return_address))) {
        count_loss(LOST_UNWOUND, 1);
        pop_call(&live->stack, false);
    }
}

static struct command *begin_command_of(struct agent_thread *thread, const struct call *call)
{
    struct live_thread *live = thread->live;

    thread->vendor = &vendors[call->vendor];
    memcpy(live->registers.slots, call->registers, sizeof(call->registers));
    live->registers.sp = (u64)&call->return_address;
    return open_command(live, &function_of(call)->call);
}

static bool end_command_of(struct agent_thread *thread, const struct call *call,
                           struct command *command)
{
    thread->vendor = &vendors[call->vendor];
    finish_command(command, &thread->live->history);
    return !has_failed(&command->call, command->result);
}

/* Returns whether the call has a frame. Its time starts last, so the agent's work is not in it. */
ALWAYS_INLINE bool begin_call(struct agent_thread *thread, const struct call *call,
                              struct command **command)
{
    const struct wrapped_function *function = function_of(call);

    if (!session.memory->counting || !function->is_known ||
        (!thread->live && !adopt_thread(thread)))
        return false;

    struct live_thread *live = thread->live;
    struct thread_totals *totals = thread->totals;
    struct call_stack *stack = &live->stack;
    const u64 sp = (u64)&call->return_address;

    if (stack->depth) {
        drop_abandoned_calls(live, sp);
        charge_until(live, active_time(quick_time(&thread->clock)));
    }
    totals->calls += !function->is_hidden && !is_paused();
    if (stack->depth == MAX_RETURN_PROBES)
        count_loss(LOST_TOO_DEEP, 1);
    if (stack->depth == MAX_RETURN_PROBES ||
        (!push_outermost(stack, &thread->rows[call->slot], function->number, sp) &&
         !push_call(stack, function->number, sp, function->is_hidden)))
        return false;
    note_depth(totals, stack);
    if (is_on_stack(live, sp) && live->stack_top - sp > totals->max_stack_bytes)
        totals->max_stack_bytes = live->stack_top - sp;
    stack->top.open_returns++;
    stack->top.return_address = call->return_address;
    if (function->call.role || !function->call.inert)
        *command = begin_command_of(thread, call);
    stack->last.wall_ns = stack->top.began_ns = active_time(quick_time(&thread->clock));
    if (*command)
        (*command)->work.called_ns = stack->top.began_ns;
    return true;
}

/* Returns the command, if the call had one and it succeeded. */
ALWAYS_INLINE struct command *end_call(struct agent_thread *thread, const struct call *call,
                                       u64 result, u64 now_ns)
{
    struct live_thread *live = thread->live;
    struct call_stack *stack = &live->stack;
    const u64 sp = (u64)&call->return_address;

    if (!session.memory->counting || !live)
        return NULL;
    if (stack->top.position < sp)
        drop_abandoned_calls(live, sp - 1);
    if (!stack->depth || stack->top.position != sp)
        return NULL;
    live->clocks.wall_ns = active_time(now_ns);

    const u64 ns = time_since(stack->last.wall_ns, live->clocks.wall_ns);
    const u32 ended = close_command(live, &function_of(call)->call, result);
    struct command *command = ended ? command_at(live, ended - 1) : NULL;

    if (command)
        command->host_ns += ns;
    if (!pop_leaf(stack, &thread->rows[call->slot], ns)) {
        charge_top(stack, &live->clocks);
        pop_call(stack, true);
    }
    return command && end_command_of(thread, call, command) ? command : NULL;
}

/* A launch or a transfer, which is to be timed. */
struct sending {
    u64 *event; /* where the call puts it; null for any other call */
    u64 own_event;
    struct route route;
};

ALWAYS_INLINE void ask_for_event(struct sending *sending, struct call *call,
                                 const struct command *command)
{
    if (!command || is_paused() ||
        (command->call.role != ROLE_LAUNCH && command->call.role != ROLE_TRANSFER))
        return;

    u64 *argument = argument_of(call, command->call.out);

    if (!*argument && sending->route.verdict == QUEUE_TIMED)
        *argument = (u64)&sending->own_event;
    sending->event = (u64 *)*argument ?: &sending->own_event;
}

ALWAYS_INLINE void keep_event(struct agent_thread *thread, struct sending *sending,
                              const struct command *command)
{
    const u64 event = *sending->event;

    if (sending->route.verdict != QUEUE_TIMED || !event) {
        log_event(EVENT_UNTIMED, thread->tid, sending->route.verdict, 0, 0, 0, &command->work);
        return;
    }
    if (!sending->own_event)
        ASK(thread->vendor, RetainEvent, event);
    sending->own_event = 0;
    await_times(thread, event, &command->work);
}

/* Called by the entries. */
u64 wrap_call(struct call *call)
{
    struct vendor *vendor = &vendors[call->vendor];
    struct agent_thread *thread = session.has_opencl ? calling_thread() : NULL;
    struct sending sending = {.route.handle = call->registers[0]};
    u64 framed_in = 0;

    if (takes_queue[call->slot])
        sending.route = enter_queue(vendor, call->registers[0]);
    if (enter_section(thread)) {
        struct command *command = NULL;

        framed_in = begin_call(thread, call, &command) ? thread->epoch : 0;
        ask_for_event(&sending, call, command);
        leave_section(thread);
    }
    call->registers[0] = sending.route.handle;

    const u64 result = call_in_disguise(thread, call);
    const u64 now_ns = framed_in ? quick_time(&thread->clock) : 0;

    if (sending.route.queue)
        leave_queue(sending.route.queue);
    if (framed_in && enter_section(thread)) {
        const struct command *command =
            framed_in == thread->epoch ? end_call(thread, call, result, now_ns) : NULL;

        if (command && sending.event)
            keep_event(thread, &sending, command);
        leave_section(thread);
    }
    if (sending.own_event)
        ASK(vendor, ReleaseEvent, sending.own_event);
    return result;
}

static enum agent_answer take_opencl(void)
{
    const struct opencl_orders *orders = &session.memory->opencl;
    const int known_vendors = vendor_count();

    image = session.memory->image;
    from_start = session.memory->from_start;
    calibrate_clock();
    for (int i = 0; i < MAX_OPENCL_LOADERS && orders->loaders[i]; i++) {
        const enum agent_answer answer = enter_vendors_of(orders->loaders[i]);

        if (answer != ANSWER_TAKEN)
            return answer;
    }
    if (orders->calls_may_be_under_way && vendor_count() > known_vendors)
        sleep_ms(GRACE_MS);
    session.has_opencl = true;
    return ANSWER_TAKEN;
}
