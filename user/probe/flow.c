#include "probe/flow.h"

#include "places.h"
#include "target/symbols.h"
#include "target/unwind_tables.h"

#define MAX_PARTS 64

static enum step_kind kind_of(const struct instruction *instruction, bool is_direct)
{
    switch (instruction->info.mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return is_direct ? STEP_JUMP : STEP_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return is_direct ? STEP_CALL : STEP_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return STEP_RETURN;
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
    case ZYDIS_MNEMONIC_INT3:
        return STEP_TRAP;
    default:
        return is_direct ? STEP_BRANCH : STEP_PLAIN;
    }
}

static bool append_steps(GArray *steps, struct code part)
{
    bool is_first_part = !steps->len;
    struct instruction instruction;

    for (uint64_t at = part.address; at - part.address < part.size;
         at = instruction_end(&instruction)) {
        if (!decode_without_operands(part, at, &instruction))
            return false;

        struct step step = {
            .code = {part.bytes + (at - part.address), at, instruction.info.length},
            .emulated = instruction_is_emulated(&instruction),
            .can_be_probed = instruction_can_be_probed(&instruction),
            .in_function = is_first_part,
            .has_unknown_source = at == part.address,
        };

        step.kind = kind_of(&instruction, instruction_target(&instruction, &step.target));
        if (step.kind == STEP_BRANCH && step.emulated)
            step.condition = CONDITIONAL | (instruction.info.opcode & 0xf);
        g_array_append_val(steps, step);
    }
    return part.size;
}

static bool is_jump(const struct step *step)
{
    return step->kind == STEP_JUMP || step->kind == STEP_BRANCH;
}

/* Stubs for other objects' functions share one description, which is no function's. */
static bool is_stub(const struct object *object, uint64_t address)
{
    struct code code = object_bytes(object, address);
    struct instruction first;
    uint64_t target;

    if (!decode(code, address, &first) ||
        (instruction_is(&first, ENDBR64) && !decode(code, instruction_end(&first), &first)))
        return true;
    return instruction_is(&first, JMP) && !instruction_target(&first, &target);
}

static bool find_part(const struct object *object, uint64_t address, struct code *part)
{
    return object && !is_stub(object, address) && function_holding(object, address, part);
}

static bool overlaps(const struct code *parts, int count, struct code code)
{
    for (int i = 0; i < count; i++)
        if (code.address < parts[i].address + parts[i].size &&
            parts[i].address < code.address + code.size)
            return true;
    return false;
}

static bool decode_parts(const struct object *object, struct code function, GArray *steps)
{
    struct code parts[MAX_PARTS] = {function}, part;
    int count = 1;

    if (!append_steps(steps, function))
        return false;
    for (guint i = 0; i < steps->len && count < MAX_PARTS; i++) {
        const struct step *step = &g_array_index(steps, struct step, i);

        if (!is_jump(step) || overlaps(parts, count, (struct code){NULL, step->target, 1}) ||
            !find_part(object, step->target, &part) || overlaps(parts, count, part))
            continue;
        parts[count++] = part;
        if (!append_steps(steps, part))
            return false;
    }
    return true;
}

static int against_step(const void *address, const void *entry)
{
    const struct code *code = &((const struct step *)entry)->code;
    uint64_t at = *(const uint64_t *)address;

    return at < code->address ? -1 : at - code->address >= code->size;
}

static int by_address(const void *left, const void *right)
{
    return against_step(&((const struct step *)left)->code.address, right);
}

static struct step *step_holding(const struct flow *flow, uint64_t address)
{
    return bsearch(&address, flow->steps, flow->count, sizeof(struct step), against_step);
}

const struct step *flow_step_at(const struct flow *flow, uint64_t address)
{
    const struct step *step = step_holding(flow, address);

    return step && step->code.address == address ? step : NULL;
}

/* Fails on a jump into the middle of an instruction: the decoding is not the processor's. */
static bool link_jumps(struct flow *flow)
{
    for (struct step *jump = flow->steps; jump < flow->steps + flow->count; jump++) {
        struct step *to = is_jump(jump) ? step_holding(flow, jump->target) : NULL;

        if (!to)
            continue;
        /* Some code jumps over a lock prefix, and nothing is probed on one. */
        if (to->code.address != jump->target && to->can_be_probed)
            return false;
        jump->to = to;
        jump->co_source = to->source;
        to->source = jump;
    }
    return true;
}

/* A table has no stated length, so it is read for as long as it leads to instructions. */
static bool mark_cases(struct flow *flow, uint64_t table, size_t entry_size)
{
    struct code bytes = flow->object ? object_bytes(flow->object, table) : (struct code){0};
    uint64_t at = table;

    for (int64_t entry = 0; code_read(bytes, at, &entry, entry_size); at += entry_size) {
        uint64_t target = entry_size == sizeof(int32_t) ? table + (int32_t)entry : (uint64_t)entry;

        if (!flow_step_at(flow, target))
            break;
        step_holding(flow, target)->has_unknown_source = true;
    }
    return at > table;
}

/* The table's address may have been loaded long before its use, so every address is tried. */
static bool mark_relative_cases(struct flow *flow)
{
    bool found = false;
    uint64_t table;

    FOR_EACH_STEP(step, flow) {
        struct instruction instruction = step_instruction(step);

        if (instruction_loads_address(&instruction, &table))
            found |= mark_cases(flow, table, sizeof(int32_t));
    }
    return found;
}

/* "add target, table; jmp target" */
static bool adds_to_table(const struct flow *flow, const struct step *jump, ZydisRegister target)
{
    for (const struct step *step = jump; target && (step = flow_previous(flow, step));) {
        struct instruction instruction = step_instruction(step);

        if (instruction_writes_register(&instruction, target))
            return instruction_is(&instruction, ADD) &&
                   operand_register(&instruction.operands[1]) != ZYDIS_REGISTER_NONE;
    }
    return false;
}

static void find_switches(struct flow *flow)
{
    bool has_relative = false;

    for (struct step *jump = flow->steps; jump < flow->steps + flow->count; jump++) {
        if (jump->kind != STEP_INDIRECT_JUMP)
            continue;

        ZydisDecodedOperand target = step_instruction(jump).operands[0];

        if (adds_to_table(flow, jump, operand_register(&target))) {
            has_relative = true;
        } else if (target.type != ZYDIS_OPERAND_TYPE_MEMORY || target.mem.base ||
                   !mark_cases(flow, target.mem.disp.value, sizeof(uint64_t))) {
            /* No tail call leaves a frame behind. */
            if (!flow->object || !unwind_has_frame_at(flow->object, jump->code.address))
                continue;
            flow->opaque = true;
        }
        jump->kind = STEP_SWITCH;
    }
    if (has_relative && !mark_relative_cases(flow))
        flow->opaque = true;
}

struct flow *flow_new(const struct object *object, struct code function)
{
    GArray *steps = g_array_new(false, false, sizeof(struct step));
    bool decoded = decode_parts(object, function, steps);
    g_autoptr(Flow) flow = g_new(struct flow, 1);

    g_array_sort(steps, by_address);
    *flow = (struct flow){.object = object, .count = steps->len};
    flow->steps = (struct step *)g_array_free(steps, false);
    if (!decoded || !link_jumps(flow))
        return NULL;
    flow->entry = flow_step_at(flow, function.address);
    find_switches(flow);
    return g_steal_pointer(&flow);
}

void flow_free(struct flow *flow)
{
    if (flow)
        g_free(flow->steps);
    g_free(flow);
}

const struct step *flow_next(const struct flow *flow, const struct step *step)
{
    bool runs_on = step->kind == STEP_PLAIN || step->kind == STEP_BRANCH ||
                   step->kind == STEP_CALL || step->kind == STEP_INDIRECT_CALL;

    return runs_on && step + 1 < flow->steps + flow->count &&
                   step[1].code.address == step->code.address + step->code.size
               ? step + 1
               : NULL;
}

const struct step *flow_previous(const struct flow *flow, const struct step *step)
{
    return step > flow->steps && flow_next(flow, step - 1) ? step - 1 : NULL;
}

bool flow_is_join(const struct flow *flow, const struct step *step)
{
    return flow->opaque || step->has_unknown_source || step->source;
}

bool step_jumps_out(const struct step *step)
{
    return step->kind == STEP_INDIRECT_JUMP || (is_jump(step) && !step->to);
}

bool flow_has_jump_out(const struct flow *flow)
{
    FOR_EACH_STEP(step, flow)
        if (step_jumps_out(step))
            return true;
    return false;
}

bool flow_can_reach(const struct flow *flow, const struct step *from, const struct step *to)
{
    g_autofree bool *seen = g_new0(bool, flow->count);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    g_ptr_array_add(pending, (void *)from);
    while (pending->len) {
        for (const struct step *step = g_ptr_array_steal_index(pending, pending->len - 1);
             step && !seen[step - flow->steps]; step = flow_next(flow, step)) {
            if (step == to || step->kind == STEP_SWITCH)
                return true;
            seen[step - flow->steps] = true;
            if (step->to)
                g_ptr_array_add(pending, (void *)step->to);
        }
    }
    return false;
}

struct instruction step_instruction(const struct step *step)
{
    struct instruction instruction;

    decode(step->code, step->code.address, &instruction);
    return instruction;
}
