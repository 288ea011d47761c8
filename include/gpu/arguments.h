/* A probed function's arguments, by slot. */
#pragma once

#include "gpu/platform.h"

ALWAYS_INLINE void save_arguments(struct command *command, const struct entry_registers *registers)
{
    u64 size = command->call.stack_slots * sizeof(u64);

    __builtin_memcpy(&command->slots[1], registers->slots, sizeof(registers->slots));
    FORGET_RANGE(size);
    if (command->call.stack_slots && size <= (SLOTS - REGISTER_SLOTS - 1) * sizeof(u64))
        read_target(&command->slots[REGISTER_SLOTS + 1], size, registers->sp + sizeof(u64));
    if (command->call.role == ROLE_ASK_ELAPSED)
        command->caller = read_word(registers->sp);
}

/* Slot 0 holds 0. */
ALWAYS_INLINE u64 slot_value(const struct command *command, u64 slot)
{
    FORGET_RANGE(slot);
    return command->slots[slot % SLOTS];
}

#define ARGUMENT(command, name) slot_value(command, (command)->call.name)

ALWAYS_INLINE u32 read_half_word(u64 address)
{
    u32 value;

    read_target(&value, sizeof(value), address);
    return value;
}
