#include "probe/entry_site.h"

#include "api_call.h"
#include "probe/decode.h"

static const ZydisRegister argument_registers[REGISTER_SLOTS] = {
    ZYDIS_REGISTER_RDI, ZYDIS_REGISTER_RSI, ZYDIS_REGISTER_RDX,
    ZYDIS_REGISTER_RCX, ZYDIS_REGISTER_R8,  ZYDIS_REGISTER_R9,
};

static uint32_t slots_written(const struct instruction *instruction)
{
    uint32_t slots = 0;

    for (int slot = 1; slot <= REGISTER_SLOTS; slot++)
        if (instruction_writes_register(instruction, argument_registers[slot - 1]))
            slots |= 1U << slot;
    return slots;
}

/* A return probe needs the stack pointer and the return address untouched. */
static bool can_probe_after(const struct instruction *instruction, uint32_t fixed_slots)
{
    return !(slots_written(instruction) & fixed_slots) &&
           !instruction_transfers_control(instruction) && !instruction_writes_memory(instruction) &&
           !instruction_writes_register(instruction, ZYDIS_REGISTER_RSP);
}

/* Also true if part of the function can't be decoded, since that could hide such a jump. */
static bool may_jump_into_prologue(struct code function, uint64_t site)
{
    struct instruction instruction;
    uint64_t target;

    for (uint64_t at = function.address; at - function.address < function.size;
         at = instruction_end(&instruction)) {
        if (!decode_without_operands(function, at, &instruction))
            return true;
        if (instruction_target(&instruction, &target) && target > function.address &&
            target <= site)
            return true;
    }
    return false;
}

bool choose_entry_site(struct code function, uint32_t fixed_slots, struct entry_site *site)
{
    struct instruction instruction;

    if (!decode(function, function.address, &instruction))
        return false;
    *site = (struct entry_site){function.address, instruction_end(&instruction),
                                !instruction_is_emulated(&instruction)};

    /* One site that the kernel refuses would cost the whole library its probes. */
    const bool entry_can_be_probed = instruction_can_be_probed(&instruction);

    while (!instruction_is_emulated(&instruction))
        if (!can_probe_after(&instruction, fixed_slots) ||
            !decode(function, instruction_end(&instruction), &instruction))
            return entry_can_be_probed;
    if (instruction.address != function.address &&
        !may_jump_into_prologue(function, instruction.address))
        *site = (struct entry_site){instruction.address, instruction_end(&instruction), false};
    return entry_can_be_probed || site->address != function.address;
}
