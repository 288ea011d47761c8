/*
 * Device times that the program asks for itself. An OpenCL event is followed from the command that
 * returns it to its last release, so that a later event at the same address is not taken for it.
 */
#pragma once

#include "gpu/work.h"

#define CL_PROFILING_COMMAND_START 0x1282
#define CL_PROFILING_COMMAND_END 0x1283

struct timed_work {
    struct work work;
    u64 start_ns;
    u64 end_ns;
};

TABLE(program_events, struct address_key, struct timed_work, 65536);
TABLE(timers, struct timer_key, struct timer_totals, 16384);

ALWAYS_INLINE void forget_event(u64 handle)
{
    struct address_key key = address_key(handle);

    remove_row(&program_events, &key);
}

SUBROUTINE int follow_event(const struct command *command)
{
    if (!command || !ARGUMENT(command, out))
        return 0;

    struct address_key key = address_key(read_word(ARGUMENT(command, out)));
    struct gpu_object object = {
        .references = 1, .creator = command->function, .type = OBJECT_EVENT, .created = true};

    if (!add_object(key.address, &object) || command->call.role == ROLE_ENQUEUE)
        return 0;

    struct timed_work *event = find_or_add(&program_events, &key, LOST_DEVICE_TIME_TABLE_FULL);

    if (event)
        event->work = command->work;
    return 0;
}

SUBROUTINE int note_event_time(u64 handle, u32 question, u64 answer_address, u32 thread)
{
    struct address_key key = address_key(handle);
    struct timed_work *event = find_row(&program_events, &key);

    if (!event || !answer_address)
        return 0;
    if (question == CL_PROFILING_COMMAND_START)
        event->start_ns = read_word(answer_address);
    else if (question == CL_PROFILING_COMMAND_END)
        event->end_ns = read_word(answer_address);
    if (event->start_ns && event->end_ns >= event->start_ns) {
        count_device_time(&event->work, event->end_ns - event->start_ns, SOURCE_PROGRAM, thread);
        forget_event(handle);
    }
    return 0;
}

/* BPF has no floats. Negative for what is no duration. */
ALWAYS_INLINE s64 milliseconds_to_ns(u32 float_bits)
{
    const u32 fraction_bits = 23, bias = 127;
    u32 exponent = float_bits >> fraction_bits; /* with the sign */
    u64 scaled = ((float_bits & ((1 << fraction_bits) - 1)) | 1 << fraction_bits) * 1000000ULL;

    if (exponent > bias + 40)
        return -1;
    if (exponent >= bias + fraction_bits)
        return (s64)(scaled << (exponent - bias - fraction_bits));
    return bias + fraction_bits - exponent < 64 ? (s64)(scaled >> (bias + fraction_bits - exponent))
                                                : 0;
}

ALWAYS_INLINE void count_elapsed_time(const struct command *command)
{
    struct timer_key key = {command->caller, image, command->thread};
    s64 ns = milliseconds_to_ns(read_half_word(ARGUMENT(command, out)));
    struct timer_totals *totals =
        ns < 0 ? 0 : find_or_add(&timers, &key, LOST_DEVICE_TIME_TABLE_FULL);

    if (!totals)
        return;
    totals->count++;
    totals->ns += ns;
}
