/* What .eh_frame, which stripping leaves in, says of an object's code. */
#pragma once

#include "target/object.h"

/* The function, or the split-off part of one, that holds an address. */
bool unwind_function_at(const struct object *object, uint64_t address, struct code *function);

/* The first one that ends after an address. */
bool unwind_function_from(const struct object *object, uint64_t address, struct code *function);

/* Whether the function is known to keep more than its return address on the stack there. */
bool unwind_has_frame_at(const struct object *object, uint64_t address);
