/* x86-64 instructions, and how the kernel treats a probe on each. */
#pragma once

#include <Zydis/Zydis.h>

#include "target/object.h"

struct instruction {
    uint64_t address;
    ZydisDecodedInstruction info;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Fails outside the code, and on bytes that are no instruction. */
bool decode(struct code code, uint64_t address, struct instruction *instruction);

/* As decode(), but faster, and leaves the operands unset. */
bool decode_without_operands(struct code code, uint64_t address, struct instruction *instruction);

#define instruction_is(instruction, name) ((instruction)->info.mnemonic == ZYDIS_MNEMONIC_##name)

uint64_t instruction_end(const struct instruction *instruction);

/* For a jump or call with a relative target. Needs no operands. */
bool instruction_target(const struct instruction *instruction, uint64_t *target);

/* A probe here costs one trap. Anywhere else the kernel single-steps, at about four times that. */
bool instruction_is_emulated(const struct instruction *instruction);

/* The kernel refuses some. Needs no operands. */
bool instruction_can_be_probed(const struct instruction *instruction);

/* Whether the next instruction may not be the one after it. */
bool instruction_transfers_control(const struct instruction *instruction);

/* To any part of a 64-bit register, implicit operands included. */
bool instruction_writes_register(const struct instruction *instruction, ZydisRegister reg);
bool instruction_writes_memory(const struct instruction *instruction);
bool instruction_changes_zero_flag(const struct instruction *instruction);

/* The 64-bit register that holds an operand, or ZYDIS_REGISTER_NONE. */
ZydisRegister operand_register(const ZydisDecodedOperand *operand);

bool operand_is_number(const ZydisDecodedOperand *operand, uint32_t value);

/* Memory at an offset from some register. */
bool operand_is_field(const ZydisDecodedOperand *operand, int64_t offset);

/* As position-independent code takes the address of a function or a constant. */
bool instruction_loads_address(const struct instruction *instruction, uint64_t *address);
bool instruction_is_compare_and_swap(const struct instruction *instruction);
