#pragma once

#include "target/object.h"

#define CALL_LENGTH 5

/*
 * The addresses of all bytes that read as a direct call of one of the functions, which come sorted.
 * Only decoding the caller shows whether an instruction starts there.
 */
GArray *find_calls(const struct object *object, const uint64_t *functions, size_t count);
