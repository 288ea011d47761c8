/* Values at the places that the planner chose. */
#pragma once

#include "target.bpf.h"

/* The verifier allows no variable offset into the context, but a helper may read there. */
ALWAYS_INLINE u64 value_at(const struct pt_regs *ctx, struct place place)
{
    u64 value = 0;

    if (place.base == 1 + SAVED_RSP)
        value = ctx->sp;
    else if (place.base)
        bpf_probe_read_kernel(&value, sizeof(value), (const u64 *)ctx + place.base - 1);
    value += place.offset;
    return place.in_memory ? read_word(value) : value;
}
