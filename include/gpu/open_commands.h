/* Keeps a call's command beside its frame, from the entry to the return. */
#pragma once

#include "gpu/commands.h"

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

/* For the top call, from the thread's registers. Returns the command, if the call has one. */
ALWAYS_INLINE struct command *open_command(struct live_thread *thread, const struct api_call *call)
{
    struct frame *frame = &thread->stack.top;

    if (!call->inert && call->role != ROLE_WAIT && frame->open_returns == 1)
        thread->history.idle_queue = 0;
    if (call->role == ROLE_NONE || is_part_of_command(thread, frame, call))
        return 0;
    if (frame->open_commands == MAX_OPEN_COMMANDS) {
        count_loss(LOST_TOO_DEEP, 1);
        return 0;
    }

    struct command *command = command_at(thread, frame->open_commands++);

    frame->has_command = true;
    command->call = *call;
    command->function = frame->function;
    command->thread = thread->serial;
    command->called_ns = thread->clocks.wall_ns;
    save_arguments(command, &thread->registers);
    begin_command(command, &thread->history);
    return command;
}

/* Before the top call is popped. Returns 1 + the index of the command to finish after that, or 0.
 */
ALWAYS_INLINE u32 close_command(struct live_thread *thread, const struct api_call *call, u64 result)
{
    const struct frame *top = &thread->stack.top;
    const u32 ended = top->has_command ? top->open_commands : 0;
    struct command *command = ended ? command_at(thread, ended - 1) : 0;
    struct call_key key = {thread->serial, top->function, 0};

    if (command) {
        command->result = result;
        command->host_ns = top->time.elapsed_ns;
    }
    /* A runtime's calls to itself are not the program's to mend. */
    if (top->open_returns == 1)
        note_failure(call, &key, result, command);
    return ended;
}
