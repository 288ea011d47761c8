/* What each role does at a call's entry and at its return. */
#pragma once

#include "gpu/describe.h"
#include "gpu/program_events.h"
#include "gpu/ranges.h"

#define MAX_KERNELS_PER_CALL 1024
#define MAX_LAUNCHES_PER_CALL 64
#define WHOLE_DEVICE 1 /* no stream has this identity */

ALWAYS_INLINE struct gpu_object *queue_of(const struct command *command)
{
    return queue_object(ARGUMENT(command, queue), command->call.api);
}

SUBROUTINE int note_submission(struct command *command)
{
    if (!command)
        return 0;

    struct gpu_object *queue = command->call.api == API_OPENCL ? queue_of(command) : 0;

    if (queue)
        name_device_of(queue);
    if (queue || command->call.api == API_HIP)
        note_submitter(queue ? &queue->submitter : &gpu.hip_submitter, command->thread);
    if (command->call.role != ROLE_ENQUEUE)
        note_sending(command, queue);
    return 0;
}

ALWAYS_INLINE void begin_command(struct command *command, struct thread_history *history)
{
    u32 role = command->call.role;

    command->sent_to_pocl = false;
    if (role == ROLE_LAUNCH)
        describe_launch(command, history, 0);
    else if (role == ROLE_TRANSFER)
        describe_transfer(command, history);
    if (role == ROLE_LAUNCH || role == ROLE_TRANSFER || role == ROLE_ENQUEUE)
        note_submission(command);
    if (role != ROLE_RELEASE)
        return;
    release_object(ARGUMENT(command, subject), command->call.kind, history);
    if (command->call.kind == OBJECT_EVENT && !known_object(ARGUMENT(command, subject)))
        forget_event(ARGUMENT(command, subject));
}

SUBROUTINE int finish_one_launch(struct command *command, struct thread_history *history, u64 index,
                                 u64 length)
{
    if (!command || !history)
        return 0;
    if (index)
        describe_launch(command, history, index);
    count_launch(&command->work, command->host_ns / length);
    if (command->work.key.capture) {
        /* A graph inside a graph is not followed. */
        if (command->work.key.type == WORK_HIP_GRAPH)
            spoil_captures();
        return 0;
    }

    struct thread_totals *totals = totals_of_thread(command->thread);

    if (!totals || is_paused())
        return 0;
    totals->launches++;
    history->launches_since_wait++;
    credit_range(history, command->thread);
    return 0;
}

ALWAYS_INLINE void finish_launch(struct command *command, struct thread_history *history)
{
    u32 length = command->call.detail ? ARGUMENT(command, detail) : 1;

    for (u64 i = 0; i < MAX_LAUNCHES_PER_CALL && i < length; i++)
        finish_one_launch(command, history, i, length);
}

SUBROUTINE int finish_transfer(const struct command *command, struct thread_history *history)
{
    if (!command || !history)
        return 0;

    struct gpu_object *queue = command->call.api == API_OPENCL ? queue_of(command) : 0;

    count_transfer(&command->work, command->host_ns,
                   command->call.api == API_HIP || (queue && queue->in_order));
    /* A blocking write may return before it has run. */
    if (queue && queue->in_order && command->work.blocking &&
        command->work.key.id == TRANSFER_READ) {
        history->idle_queue = command->work.geometry.queue;
        note_empty_queue(queue, command->thread);
    }
    return 0;
}

SUBROUTINE int finish_wait(const struct command *command, struct thread_history *history)
{
    if (!command || !history)
        return 0;

    struct gpu_object *queue = queue_of(command);
    bool alone = gpu.hip_submitter == command->thread + 1;
    u64 waited_for = command->call.kind == WAIT_DEVICE
                         ? WHOLE_DEVICE
                         : stream_identity(ARGUMENT(command, queue), command->thread);

    if (history->launches_since_wait == 1)
        count_evidence(command->thread, EVIDENCE_WAIT_FOR_ONE_LAUNCH, command->function, 0);
    history->launches_since_wait = 0;
    if (command->call.kind == WAIT_EVENT)
        return 0;
    if (queue && command->call.api == API_OPENCL) {
        alone = queue->submitter == command->thread + 1;
        note_empty_queue(queue, command->thread);
    }
    if (history->idle_queue == waited_for && alone)
        count_evidence(command->thread, EVIDENCE_NEEDLESS_WAIT, command->function, 0);
    history->idle_queue = waited_for;
    return 0;
}

SUBROUTINE int forget_handles(u64 list, u32 length)
{
    for (u64 i = 0; i < MAX_KERNELS_PER_CALL; i++) {
        u32 limit = length;

        FORGET_RANGE(limit);
        if (i >= limit)
            break;
        forget_handle(read_word(list + i * sizeof(u64)));
    }
    return 0;
}

ALWAYS_INLINE bool allocates(const struct api_call *call)
{
    /* Registering memory and making a sub-buffer take what is already there. */
    return call->role == ROLE_ALLOCATE ||
           (call->role == ROLE_CREATE && call->kind >= OBJECT_BUFFER &&
            call->kind <= OBJECT_MANAGED_MEMORY && !call->subject && !call->source);
}

ALWAYS_INLINE void note_unsized_memory(const struct thread_history *history)
{
    struct context_totals *totals = totals_of_context(API_HIP, hip_device(history));

    gpu.has_unexplained_device_memory = true;
    if (totals)
        totals->has_unsized_memory = true;
}

SUBROUTINE int finish_graph_call(const struct command *command)
{
    if (!command)
        return 0;

    u64 stream = stream_identity(ARGUMENT(command, queue), command->thread);
    u64 subject = ARGUMENT(command, subject);
    u32 role = command->call.role;

    if (role == ROLE_BEGIN_CAPTURE)
        begin_capture(stream);
    /* With a subject, a capture adds to a graph that may have other nodes. */
    if (role == ROLE_EDIT_GRAPH || (role == ROLE_BEGIN_CAPTURE && subject))
        spoil_captures();
    if (role == ROLE_RECORD_EVENT)
        spread_capture(stream, subject);
    if (role == ROLE_AWAIT_EVENT)
        spread_capture(subject, stream);
    if (role == ROLE_COPY_GRAPH)
        note_graph(read_word(ARGUMENT(command, out)), subject ? capture_of_graph(subject) : 0);
    return 0;
}

/* Whatever takes effect even when the call fails. */
ALWAYS_INLINE void finish_attempt(const struct command *command, bool failed)
{
    if (command->call.role == ROLE_END_CAPTURE)
        end_capture(stream_identity(ARGUMENT(command, queue), command->thread),
                    failed ? 0 : read_word(ARGUMENT(command, out)));
    if (allocates(&command->call)) {
        struct thread_totals *totals = totals_of_thread(command->thread);

        if (totals && !is_paused())
            totals->allocation_ns += command->host_ns;
    }
    note_return(command, failed);
}

ALWAYS_INLINE int finish_command(struct command *command, struct thread_history *history)
{
    const struct api_call *call = &command->call;
    bool failed = has_failed(call, command->result);

    finish_attempt(command, failed);
    if (failed)
        return 0;
    switch (call->role) {
    case ROLE_LAUNCH:
        finish_launch(command, history);
        return follow_event(command);
    case ROLE_TRANSFER:
        finish_transfer(command, history);
        return follow_event(command);
    case ROLE_ENQUEUE:
        return follow_event(command);
    case ROLE_WAIT:
        return finish_wait(command, history);
    case ROLE_CREATE:
        return create_object(command, history);
    case ROLE_ALLOCATE:
        note_unsized_memory(history);
        break;
    case ROLE_RETAIN:
        retain_object(ARGUMENT(command, subject));
        break;
    case ROLE_EXPOSE_MEMORY:
        gpu.has_unexplained_device_memory = true;
        break;
    case ROLE_DISCARD_MEMORY:
        gpu.discarded_memory[call->api == API_HIP ? API_HIP : API_OPENCL] = true;
        break;
    case ROLE_SET_ARGUMENT:
        note_argument(command);
        break;
    case ROLE_CREATE_KERNELS:
        return ARGUMENT(command, out) &&
               forget_handles(ARGUMENT(command, out), ARGUMENT(command, detail));
    case ROLE_REGISTER_STUB:
        name_handle_lazily(ARGUMENT(command, subject), ARGUMENT(command, detail));
        break;
    case ROLE_CONFIGURE_LAUNCH:
        read_geometry(command, 0);
        history->configured = command->work.geometry;
        break;
    case ROLE_ASK_EVENT_TIME:
        return note_event_time(ARGUMENT(command, subject), ARGUMENT(command, detail),
                               ARGUMENT(command, out), command->thread);
    case ROLE_ASK_ELAPSED:
        if (!is_paused())
            count_elapsed_time(command);
        break;
    case ROLE_ASK_DEVICES:
        note_devices(command);
        break;
    case ROLE_ASK_DEVICE_INFO:
        note_device_info(command);
        break;
    case ROLE_ASK_DEVICE:
        history->device = read_half_word(ARGUMENT(command, out)) + 1;
        break;
    case ROLE_ASK_DEVICE_COUNT:
        gpu.hip_has_one_device = read_half_word(ARGUMENT(command, out)) == 1;
        break;
    case ROLE_SET_DEVICE:
        history->device = call->subject ? (u32)ARGUMENT(command, subject) + 1 : 0;
        break;
    case ROLE_BEGIN_CAPTURE ... ROLE_EDIT_GRAPH:
        return finish_graph_call(command);
    case ROLE_PUSH_RANGE ... ROLE_STOP_RANGE:
        return note_range(command, history);
    default:
        break;
    }
    return 0;
}
