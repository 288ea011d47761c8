#include "probe/decode.h"

static bool decode_with(struct code code, uint64_t address, struct instruction *instruction,
                        bool operands)
{
    uint64_t skipped = address - code.address;
    ZydisDecoderContext context;
    ZydisDecoder decoder;

    instruction->address = address;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_MINIMAL, !operands);
    if (skipped >= code.size ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, &context, code.bytes + skipped,
                                                  code.size - skipped, &instruction->info)))
        return false;
    if (!operands)
        return true;
    memset(instruction->operands, 0, sizeof(instruction->operands));
    return ZYAN_SUCCESS(ZydisDecoderDecodeOperands(&decoder, &context, &instruction->info,
                                                   instruction->operands,
                                                   instruction->info.operand_count));
}

bool decode(struct code code, uint64_t address, struct instruction *instruction)
{
    return decode_with(code, address, instruction, true);
}

bool decode_without_operands(struct code code, uint64_t address, struct instruction *instruction)
{
    return decode_with(code, address, instruction, false);
}

uint64_t instruction_end(const struct instruction *instruction)
{
    return instruction->address + instruction->info.length;
}

bool instruction_target(const struct instruction *instruction, uint64_t *target)
{
    if (!instruction->info.raw.imm[0].is_relative)
        return false;
    *target = instruction_end(instruction) + instruction->info.raw.imm[0].value.s;
    return true;
}

/* The kernel also emulates some nops, but newer ones rewrite those into calls. */
bool instruction_is_emulated(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;
    bool only_rex_b = info->raw.prefix_count == 1 && info->raw.prefixes[0].value == 0x41;
    unsigned opcode = info->opcode;

    if (info->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return false;
    if (info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && (opcode & 0xf8) == 0x50) /* push reg */
        return info->length == 1 || only_rex_b;
    if (info->raw.prefix_count)
        return false;
    if (info->opcode_map == ZYDIS_OPCODE_MAP_0F)
        return (opcode & 0xf0) == 0x80; /* near jcc */
    return info->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
           ((opcode & 0xf0) == 0x70 || opcode == 0xe8 || opcode == 0xe9 ||
            opcode == 0xeb); /* short jcc, call, jmp */
}

bool instruction_can_be_probed(const struct instruction *instruction)
{
    const ZydisDecodedInstruction *info = &instruction->info;

    /* The prefixes for lock, and for every segment but fs and gs. */
    for (int i = 0; i < info->raw.prefix_count; i++)
        if (strchr("\xf0\x26\x2e\x36\x3e", info->raw.prefixes[i].value))
            return false;
    return info->encoding != ZYDIS_INSTRUCTION_ENCODING_EVEX &&
           info->meta.category != ZYDIS_CATEGORY_INTERRUPT && info->mnemonic != ZYDIS_MNEMONIC_HLT;
}

bool instruction_transfers_control(const struct instruction *instruction)
{
    return instruction_writes_register(instruction, ZYDIS_REGISTER_RIP) ||
           instruction->info.mnemonic == ZYDIS_MNEMONIC_UD2 ||
           instruction->info.mnemonic == ZYDIS_MNEMONIC_HLT;
}

ZydisRegister operand_register(const ZydisDecodedOperand *operand)
{
    if (operand->type != ZYDIS_OPERAND_TYPE_REGISTER)
        return ZYDIS_REGISTER_NONE;
    if (ZydisRegisterGetClass(operand->reg.value) == ZYDIS_REGCLASS_IP)
        return ZYDIS_REGISTER_RIP;
    return ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand->reg.value);
}

bool operand_is_number(const ZydisDecodedOperand *operand, uint32_t value)
{
    return operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && (uint32_t)operand->imm.value.u == value;
}

bool operand_is_field(const ZydisDecodedOperand *operand, int64_t offset)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           operand->mem.index == ZYDIS_REGISTER_NONE && operand->mem.disp.value == offset;
}

bool instruction_loads_address(const struct instruction *instruction, uint64_t *address)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];

    if (!instruction_is(instruction, LEA) || source->mem.base != ZYDIS_REGISTER_RIP)
        return false;
    *address = instruction_end(instruction) + source->mem.disp.value;
    return true;
}

bool instruction_is_compare_and_swap(const struct instruction *instruction)
{
    return instruction_is(instruction, CMPXCHG) &&
           instruction->info.attributes & ZYDIS_ATTRIB_HAS_LOCK;
}

static bool is_written(const ZydisDecodedOperand *operand)
{
    return operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
}

bool instruction_writes_register(const struct instruction *instruction, ZydisRegister reg)
{
    for (int i = 0; i < instruction->info.operand_count; i++)
        if (is_written(&instruction->operands[i]) &&
            operand_register(&instruction->operands[i]) == reg)
            return true;
    return false;
}

bool instruction_writes_memory(const struct instruction *instruction)
{
    for (int i = 0; i < instruction->info.operand_count; i++)
        if (is_written(&instruction->operands[i]) &&
            instruction->operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            return true;
    return false;
}

bool instruction_changes_zero_flag(const struct instruction *instruction)
{
    const ZydisAccessedFlags *flags = instruction->info.cpu_flags;

    return flags &&
           (flags->modified | flags->set_0 | flags->set_1 | flags->undefined) & ZYDIS_CPUFLAG_ZF;
}
