/* Where to put a function's entry probe. */
#pragma once

#include "target/object.h"

struct entry_site {
    uint64_t address;
    uint64_t end; /* of the probed instruction */
};

/*
 * Chooses the first emulated instruction that every call passes exactly once, with the stack and
 * the needed arguments as they were at the entry; failing that, the entry itself. Bit n of
 * needed_slots stands for argument slot n. Fails if the entry is no instruction.
 */
bool choose_entry_site(struct code function, uint32_t needed_slots, struct entry_site *site);
