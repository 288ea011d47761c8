/* Where to put the entry probe of a function whose return the kernel is to catch. */
#pragma once

#include "target/object.h"

struct entry_site {
    uint64_t address;
    uint64_t end; /* of the probed instruction */
    bool stepped;
};

/*
 * Chooses the first emulated instruction that every call passes exactly once, with the stack as it
 * was at the entry and argument n still in its slot if bit n is set; failing that, the entry
 * itself. Fails if that is no instruction, or one that the kernel won't probe.
 */
bool choose_entry_site(struct code function, uint32_t fixed_slots, struct entry_site *site);
