/* Where a probe finds a value, and when its hit counts. The planner says; the BPF side obeys. */
#pragma once

#include "int_types.h"

/* In the order in which the kernel saves them. */
enum saved_register {
    SAVED_R15,
    SAVED_R14,
    SAVED_R13,
    SAVED_R12,
    SAVED_RBP,
    SAVED_RBX,
    SAVED_R11,
    SAVED_R10,
    SAVED_R9,
    SAVED_R8,
    SAVED_RAX,
    SAVED_RCX,
    SAVED_RDX,
    SAVED_RSI,
    SAVED_RDI,
    SAVED_SYSTEM_CALL,
    SAVED_RIP,
    SAVED_CS,
    SAVED_FLAGS,
    SAVED_RSP,
    SAVED_REGISTERS,
};

/* A register plus an offset, or the word at that address. With no register, a constant. */
struct place {
    u8 base; /* 1 + enum saved_register, or 0 */
    bool in_memory;
    short offset;
};

#define IN_REGISTER(name) ((struct place){1 + SAVED_##name, false, 0})
#define ON_STACK(offset) ((struct place){1 + SAVED_RSP, true, offset})
#define CONSTANT(value) ((struct place){0, false, value})

/* 0 is always; else this bit, and the code of the conditional jump that would be taken. */
#define CONDITIONAL 0x10

ALWAYS_INLINE bool condition_holds(u8 condition, u64 flags)
{
    u32 carry = flags & 1, parity = flags >> 2 & 1, zero = flags >> 6 & 1, sign = flags >> 7 & 1;
    u32 overflow = flags >> 11 & 1, less = sign ^ overflow;
    u32 by_code = overflow | carry << 1 | zero << 2 | (carry | zero) << 3 | sign << 4 |
                  parity << 5 | less << 6 | (less | zero) << 7;

    return !condition || ((by_code >> (condition >> 1 & 7)) ^ condition) & 1;
}
