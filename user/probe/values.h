/* Follows a value through the registers and the stack, one instruction at a time. */
#pragma once

#include "places.h"
#include "probe/decode.h"

#define MAX_HOLDERS 6

/* All the places that hold one value. */
struct holders {
    int count;
    struct place places[MAX_HOLDERS];
};

/* For a general register, or memory at a small offset from one. */
bool operand_place(const ZydisDecodedOperand *operand, struct place *place);

/* From before an instruction to after it. Fails if the value is lost. */
bool follow_forwards(const struct instruction *instruction, struct holders *holders);

/* From after an instruction to before it. Fails if no place holds the value yet. */
bool follow_backwards(const struct instruction *instruction, struct place *place);
