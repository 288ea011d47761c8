/* Where to put a function's entry probe. */
#pragma once

#include "target/object.h"

struct entry_site {
    uint64_t address;
    uint64_t end;      /* of the probed instruction */
    int followed_slot; /* the slot that holds the followed argument there */
};

struct entry_needs {
    uint32_t fixed_slots; /* bit n: argument n must still be in its slot */
    int followed_slot;    /* if set, this argument must still be in some argument register */
};

/*
 * Chooses the first emulated instruction that every call passes exactly once, with the stack as it
 * was at the entry and the needs met; failing that, the entry itself. Fails if the entry is no
 * instruction.
 */
bool choose_entry_site(struct code function, struct entry_needs needs, struct entry_site *site);
