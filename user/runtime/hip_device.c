/*
 * HIP has two small functions, which no symbol names:
 *
 *     Device *current() { return <a thread-local pointer>; }
 *     int current_id() { Device *device = current(); return device ? device->id : -1; }
 */
#include "runtime/hip_device.h"

#include "probe/decode.h"
#include "target/x86.h"

#define TEST_RESULT_AND_SKIP "\x48\x85\xc0\x74"
#define CALL_SIZE 5
#define MAX_GETTER_INSTRUCTIONS 12

/* Moves on to the next instruction. */
static bool advance(struct code code, struct instruction *instruction)
{
    return decode(code, instruction_end(instruction), instruction);
}

static bool loads_field_of_result(const struct instruction *instruction, ZydisRegister into,
                                  int *offset)
{
    const ZydisDecodedOperand *source = &instruction->operands[1];

    if (!instruction_is(instruction, MOV) ||
        instruction->operands[0].type != ZYDIS_OPERAND_TYPE_REGISTER ||
        instruction->operands[0].reg.value != into)
        return false;
    *offset = (int)source->mem.disp.value;
    return operand_is_field(source, *offset) && source->mem.base == ZYDIS_REGISTER_RAX;
}

/* The call is to __tls_get_addr, whose argument points at a module and an offset in its block. */
static bool reads_thread_variable(const struct object *object, struct code code,
                                  struct instruction at, int *in_block)
{
    uint64_t index, variable;
    int field;

    if (!instruction_loads_address(&at, &index) ||
        operand_register(&at.operands[0]) != ZYDIS_REGISTER_RDI ||
        !code_read(object_bytes(object, index), index + sizeof(index), &variable,
                   sizeof(variable)) ||
        !advance(code, &at) || !instruction_is(&at, CALL) || !advance(code, &at) ||
        !loads_field_of_result(&at, ZYDIS_REGISTER_RAX, &field))
        return false;
    *in_block = (int)(variable + field);
    while (advance(code, &at) && !instruction_writes_register(&at, ZYDIS_REGISTER_RAX))
        if (instruction_transfers_control(&at))
            return instruction_is(&at, RET);
    return false;
}

static bool is_current(const struct object *object, struct code code, uint64_t function,
                       int *in_block)
{
    struct instruction at;
    bool decoded = decode(code, function, &at);

    for (int i = 0; decoded && i < MAX_GETTER_INSTRUCTIONS; i++, decoded = advance(code, &at)) {
        if (reads_thread_variable(object, code, at, in_block))
            return true;
        if (instruction_transfers_control(&at) && !instruction_is(&at, CALL))
            break;
    }
    return false;
}

static bool is_current_id(const struct object *object, struct code code, uint64_t call,
                          struct device_path *path)
{
    struct instruction at;
    uint64_t callee, if_none;

    return decode(code, call, &at) && instruction_is(&at, CALL) &&
           instruction_target(&at, &callee) && advance(code, &at) && advance(code, &at) &&
           instruction_target(&at, &if_none) && advance(code, &at) &&
           loads_field_of_result(&at, ZYDIS_REGISTER_EAX, &path->to_id) &&
           decode(code, if_none, &at) && instruction_is(&at, MOV) &&
           operand_register(&at.operands[0]) == ZYDIS_REGISTER_RAX &&
           operand_is_number(&at.operands[1], UINT32_MAX) &&
           is_current(object, code, callee, &path->to_pointer);
}

/* Such a relocation also means that the block is at the same offset in every thread. */
static bool find_thread_offset(const struct object *object, Elf64_Rela *found)
{
    const struct code table = object_section(object, ".rela.dyn");

    for (uint64_t at = table.address; code_read(table, at, found, sizeof(*found));
         at += sizeof(*found))
        if (found->r_info == ELF64_R_INFO(STN_UNDEF, THREAD_OFFSET_RELOCATION))
            return true;
    return false;
}

static bool find_path(const struct object *object, struct device_path *path, uint64_t *offset_word)
{
    const struct code code = object_section(object, ".text");
    struct device_path candidate = {0};
    Elf64_Rela known;
    bool is_found = false;

    for (uint64_t at = code.address; code_find(code, TEST_RESULT_AND_SKIP, &at); at++) {
        if (!is_current_id(object, code, at - CALL_SIZE, &candidate))
            continue;
        if (is_found && memcmp(path, &candidate, sizeof(candidate)) != 0)
            return false;
        *path = candidate;
        is_found = true;
    }
    if (!is_found || !find_thread_offset(object, &known))
        return false;
    path->to_pointer = (int)((uint64_t)path->to_pointer - known.r_addend);
    *offset_word = known.r_offset;
    return true;
}

void hip_add_device_paths(struct planning *planning)
{
    struct device_path path;
    uint64_t offset_word;

    if (planning->catalog->sites > MAX_DEVICE_PATHS ||
        !find_path(planning->object, &path, &offset_word))
        return;
    for (guint i = 0; i < planning->sites->len; i++) {
        struct site *site = &g_array_index(planning->sites, struct site, i);
        const struct function *function = planning->catalog->functions->pdata[site->cookie.subject];

        path.to_offset = (int)(offset_word - site->address);
        /* Now no call need be seen for the device's sake. */
        site->may_be_throttled = function->traits.may_be_throttled;
        if (!function->call.inert)
            site->device_path = path;
    }
}
