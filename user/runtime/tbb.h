#pragma once

#include "target/object.h"

enum steal_match {
    STEAL_ABSENT,
    STEAL_FOUND,
    STEAL_NOT_RECOGNISED, /* it begins as a steal does, but goes on otherwise */
};

/*
 * Examines one occurrence of the random generator's constant, decoding from an instruction
 * boundary before it. Appends to an array of struct site.
 */
enum steal_match tbb_match_steal(struct code code, uint64_t boundary, uint64_t constant,
                                 GArray *sites);
