/* Launches, transfers and new kernels: read from a call's arguments, counted if it succeeds. */
#pragma once

#include "capture.bpf.h"
#include "device_time.bpf.h"

#define MAX_KERNELS_PER_CALL 1024
#define MAX_LAUNCHES_PER_CALL 64
#define LAUNCH_LIST_STRIDE 56 /* hipLaunchParams and hipFunctionLaunchParams alike */

/* A transfer's saved detail: its kind in the low byte, and these. */
#define TRANSFER_IS_SIZED 0x100
#define TRANSFER_IS_BLOCKING 0x200

TABLE(launches, struct launch_key, struct launch_totals, 131072);
TABLE(transfers, struct transfer_key, struct transfer_totals, 131072);

ALWAYS_INLINE u32 kind_of_hip_copy(u32 memcpy_kind)
{
    switch (memcpy_kind) {
    case 1:
        return TRANSFER_WRITE;
    case 2:
        return TRANSFER_READ;
    case 0:
    case 3:
        return TRANSFER_COPY;
    default:
        return TRANSFER_UNKNOWN;
    }
}

ALWAYS_INLINE void save_transfer(const struct api_call *call,
                                 const struct entry_registers *registers, struct saved_args *args)
{
    u64 bytes = args->subject << call->unit_log2, region[3];
    u64 detail = call->subject ? TRANSFER_IS_SIZED : 0;

    if (call->detail)
        bytes *= args->detail;
    if (call->region) {
        if (!read_target(region, sizeof(region), args->subject))
            detail = 0;
        bytes = region[0] * region[1] * region[2];
    }
    detail |= call->direction ? kind_of_hip_copy(argument(registers, call->direction))
                              : call->transfer_kind;
    if (call->blocking == ALWAYS_BLOCKS || (u32)argument(registers, call->blocking))
        detail |= TRANSFER_IS_BLOCKING;
    args->subject = bytes;
    args->detail = detail;
}

__noinline int save_arguments(const struct api_call *call, const struct entry_registers *registers,
                              struct saved_args *args)
{
    if (!call || !args)
        return 0;
    args->subject = argument(registers, call->subject);
    args->detail = argument(registers, call->detail);
    args->stream = argument(registers, call->stream ?: call->out);
    if (call->stream_offset)
        args->stream = read_word(args->stream + call->stream_offset);
    if (call->role == ROLE_TRANSFER)
        save_transfer(call, registers, args);
    /* By the time this call returns, another thread's event may have the same address. */
    if (call->role == ROLE_RELEASE_EVENT)
        count_event_reference(args->subject, -1);
    return 0;
}

/* Returns the hash of the kernel's name, or 0. */
__noinline u64 count_launch(u32 thread, u64 handle, u32 handle_type, u64 host_ns)
{
    u64 hash = handle_type == HANDLE_HIP_GRAPH ? 0 : name_of_handle(handle, handle_type);
    struct launch_key key = {hash ?: handle, thread, image, handle_type, hash != 0};
    struct launch_totals *totals = find_or_add(&launches, &key, LOST_KERNEL_TABLE_FULL);
    struct thread_totals *of_thread = bpf_map_lookup_elem(&thread_totals, &thread);

    if (!totals || !of_thread)
        return hash;
    totals->launches++;
    totals->host_ns += host_ns;
    of_thread->launches++;
    return hash;
}

/* A call that has returned. */
struct command {
    struct api_call call;
    struct saved_args args;
    u64 result;
    u64 host_ns;
    u32 thread;
};

ALWAYS_INLINE void follow_event_of(const struct command *command, struct device_key row)
{
    if (command->call.out && command->args.out)
        follow_program_event(read_word(command->args.out), &row);
}

ALWAYS_INLINE void count_launches(const struct command *command)
{
    u32 type = command->call.handle_type, length = command->args.detail;
    u64 subject = command->args.subject;

    if (!command->call.detail) {
        u64 hash = count_launch(command->thread, subject, type, command->host_ns);

        follow_event_of(command, kernel_row(subject, hash, SOURCE_PROGRAM));
        return;
    }
    for (u64 i = 0; i < MAX_LAUNCHES_PER_CALL && i < length; i++)
        count_launch(command->thread, read_word(subject + i * LAUNCH_LIST_STRIDE), type,
                     command->host_ns / length);
}

ALWAYS_INLINE void count_transfer(const struct command *command)
{
    u64 detail = command->args.detail;
    struct transfer_key key = {command->thread, command->call.api, (u8)detail};
    struct transfer_totals *totals = find_or_add(&transfers, &key, LOST_TRANSFER_TABLE_FULL);

    if (!totals)
        return;
    totals->count++;
    totals->sized += !!(detail & TRANSFER_IS_SIZED);
    totals->blocking += !!(detail & TRANSFER_IS_BLOCKING);
    totals->bytes += command->args.subject;
    totals->host_ns += command->host_ns;
    follow_event_of(command, transfer_row(key.kind, SOURCE_PROGRAM));
}

ALWAYS_INLINE void count_allocation(const struct command *command)
{
    u32 thread = command->thread;
    struct thread_totals *totals = bpf_map_lookup_elem(&thread_totals, &thread);

    if (totals)
        totals->allocation_ns += command->host_ns;
}

__noinline int forget_handles(u64 list, u32 length)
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

ALWAYS_INLINE bool succeeded(const struct command *command)
{
    if (command->call.result == RESULT_STATUS)
        return (u32)command->result == 0;
    return command->call.result == RESULT_NONE || command->result;
}

__noinline int finish_command(const struct command *command)
{
    if (!command)
        return 0;

    const struct saved_args *args = &command->args;
    u64 stream = stream_identity(args->stream, command->thread);

    /* These two take effect even when they fail. */
    if (command->call.role == ROLE_END_CAPTURE)
        end_capture(stream);
    if (command->call.role == ROLE_ALLOCATE)
        count_allocation(command);
    if (!succeeded(command))
        return 0;

    switch (command->call.role) {
    case ROLE_LAUNCH:
        if (!command->call.stream || !running_capture(stream))
            count_launches(command);
        break;
    case ROLE_TRANSFER:
        if (!command->call.stream || !running_capture(stream))
            count_transfer(command);
        break;
    case ROLE_CREATE_KERNEL:
        name_handle(command->call.subject ? read_word(args->subject) : command->result,
                    args->detail);
        break;
    case ROLE_CREATE_KERNELS:
        if (args->subject)
            forget_handles(args->subject, args->detail);
        break;
    case ROLE_REGISTER_STUB:
        name_handle_lazily(args->subject, args->detail);
        break;
    case ROLE_RETAIN_EVENT:
        count_event_reference(args->subject, 1);
        break;
    case ROLE_ASK_EVENT_TIME:
        note_event_time(args->subject, args->detail, args->out);
        break;
    case ROLE_BEGIN_CAPTURE:
        begin_capture(stream);
        break;
    case ROLE_RECORD_EVENT:
        spread_capture(stream, args->subject);
        break;
    case ROLE_AWAIT_EVENT:
        spread_capture(args->subject, stream);
        break;
    default:
        break;
    }
    return 0;
}
