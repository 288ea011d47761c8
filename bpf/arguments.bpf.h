/* A probed function's arguments, by slot. */
#pragma once

#include "target.bpf.h"

/* Argument registers, copied out because the verifier allows no computed offset into pt_regs. */
struct entry_registers {
    u64 slots[REGISTER_SLOTS];
    u64 sp;
};

ALWAYS_INLINE struct entry_registers entry_registers(const struct pt_regs *ctx)
{
    return (struct entry_registers){{ctx->di, ctx->si, ctx->dx, ctx->cx, ctx->r8, ctx->r9},
                                    ctx->sp};
}

__noinline u64 argument(const struct entry_registers *registers, u32 slot)
{
    u64 index = slot - 1;

    if (!registers || !slot)
        return 0;
    FORGET_RANGE(index);
    if (index < REGISTER_SLOTS)
        return registers->slots[index];
    return read_word(registers->sp + (slot - REGISTER_SLOTS) * sizeof(u64));
}
