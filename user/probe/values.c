#include "probe/values.h"

#define WORD 8

static const ZydisRegister registers[1 + SAVED_REGISTERS] = {
#define BASE(name) [1 + SAVED_##name] = ZYDIS_REGISTER_##name
    BASE(RAX), BASE(RCX), BASE(RDX), BASE(RBX), BASE(RSP), BASE(RBP), BASE(RSI), BASE(RDI),
    BASE(R8),  BASE(R9),  BASE(R10), BASE(R11), BASE(R12), BASE(R13), BASE(R14), BASE(R15),
};

static bool shift(struct place *place, int64_t by)
{
    return !__builtin_add_overflow(place->offset, by, &place->offset);
}

bool operand_place(const ZydisDecodedOperand *operand, struct place *place)
{
    bool in_memory = operand->type == ZYDIS_OPERAND_TYPE_MEMORY;
    ZydisRegister base = in_memory ? operand->mem.base : operand_register(operand);

    if (!base || (in_memory && (operand->mem.index || operand->mem.segment == ZYDIS_REGISTER_FS ||
                                operand->mem.segment == ZYDIS_REGISTER_GS)))
        return false;
    for (*place = (struct place){1, in_memory, 0}; place->base <= (u8)SAVED_REGISTERS;
         place->base++)
        if (registers[place->base] == base)
            return !in_memory || shift(place, operand->mem.disp.value);
    return false;
}

static bool is_stack_slot(struct place place)
{
    return place.in_memory && (registers[place.base] == ZYDIS_REGISTER_RSP ||
                               registers[place.base] == ZYDIS_REGISTER_RBP);
}

/* A store through another register is taken to miss the function's own stack slots. */
static bool may_overwrite(const struct instruction *instruction, struct place place)
{
    struct place written;

    if (!place.in_memory || !instruction_writes_memory(instruction))
        return false;
    if (!is_stack_slot(place) || !operand_place(&instruction->operands[0], &written) ||
        !written.in_memory)
        return true;
    if (written.base != place.base)
        return is_stack_slot(written);
    return written.offset < place.offset + WORD &&
           place.offset < written.offset + instruction->operands[0].size / 8;
}

static bool changes_base(const struct instruction *instruction, struct place place)
{
    return place.base && instruction_writes_register(instruction, registers[place.base]);
}

/* For an instruction that only adds a constant to the place's register. */
static bool adds_constant(const struct instruction *instruction, struct place place, int64_t *sum)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    if (instruction->info.operand_width != 64)
        return false;
    if (instruction_is(instruction, PUSH) || instruction_is(instruction, POP)) {
        *sum = instruction_is(instruction, POP) ? WORD : -WORD;
        return registers[place.base] == ZYDIS_REGISTER_RSP &&
               operand_register(&operands[0]) != ZYDIS_REGISTER_RSP;
    }
    if ((!instruction_is(instruction, ADD) && !instruction_is(instruction, SUB)) ||
        operands[1].type != ZYDIS_OPERAND_TYPE_IMMEDIATE)
        return false;
    *sum = instruction_is(instruction, ADD) ? operands[1].imm.value.s : -operands[1].imm.value.s;
    return true;
}

static bool is_copy(const struct instruction *instruction, struct place *to, struct place *from)
{
    return instruction_is(instruction, MOV) && instruction->info.operand_width == 64 &&
           operand_place(&instruction->operands[0], to) &&
           operand_place(&instruction->operands[1], from);
}

bool follow_forwards(const struct instruction *instruction, struct holders *holders)
{
    struct holders after = {0};
    struct place to, from;
    bool copies = is_copy(instruction, &to, &from), copied = false;
    int64_t sum;

    for (int i = 0; i < holders->count; i++) {
        struct place place = holders->places[i];

        copied |= copies && memcmp(&place, &from, sizeof(place)) == 0;
        if (!may_overwrite(instruction, place) &&
            (!changes_base(instruction, place) ||
             (adds_constant(instruction, place, &sum) && shift(&place, -sum))))
            after.places[after.count++] = place;
    }
    if (copied && after.count < MAX_HOLDERS && (!to.in_memory || is_stack_slot(to)))
        after.places[after.count++] = to;
    *holders = after;
    return after.count;
}

/* Puts in the place what its register was set from. */
static bool substitute(struct place *place, struct place source)
{
    if (source.in_memory && (place->in_memory || place->offset))
        return false;
    place->base = source.base;
    place->in_memory |= source.in_memory;
    return shift(place, source.offset);
}

static bool sets_constant(const struct instruction *instruction, struct place *constant)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    *constant = CONSTANT(0);
    if (instruction->info.operand_width < 32)
        return false;
    if (instruction_is(instruction, XOR))
        return operand_register(&operands[0]) == operand_register(&operands[1]);
    return instruction_is(instruction, MOV) && operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
           operands[1].imm.value.s >= 0 && shift(constant, operands[1].imm.value.s);
}

bool follow_backwards(const struct instruction *instruction, struct place *place)
{
    struct place to, from;
    int64_t sum;

    if (may_overwrite(instruction, *place))
        return false;
    if (!changes_base(instruction, *place))
        return true;
    if (adds_constant(instruction, *place, &sum))
        return shift(place, sum);
    if (instruction_is(instruction, LEAVE) && registers[place->base] == ZYDIS_REGISTER_RSP)
        return substitute(place, IN_REGISTER(RBP)) && shift(place, WORD);
    if (instruction_is(instruction, LEA) && instruction->info.operand_width == 64 &&
        operand_place(&instruction->operands[1], &from)) {
        from.in_memory = false;
        return substitute(place, from);
    }
    return (is_copy(instruction, &to, &from) || sets_constant(instruction, &from)) &&
           substitute(place, from);
}
