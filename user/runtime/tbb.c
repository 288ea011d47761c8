/*
 * oneTBB's steals. arena::steal_task has no symbol and is inlined several times, so each copy is
 * found by how it draws a random victim, and must then have exactly these decisions:
 *
 *     the victim's pool is empty              failed
 *     arena_slot::steal_task returns null     failed
 *     the task is no proxy                    stolen
 *     the proxy's task is already taken       failed
 *     the compare-and-swap for it wins        stolen, else failed
 *
 * Each is a conditional jump on the zero flag, which the kernel emulates.
 */
#include "runtime/tbb.h"

#include "probe/decode.h"
#include "runtime/runtime.h"

#define RANDOM_MULTIPLIER 0x9e3779b1
#define RANDOM_MULTIPLIER_BYTES "\xb1\x79\x37\x9e"
#define TASK_TRAITS_OFFSET 8
#define MAX_STEPS 16

static bool is(const struct instruction *instruction, ZydisMnemonic mnemonic)
{
    return instruction->info.mnemonic == mnemonic;
}

static bool has_immediate(const struct instruction *instruction, int operand, uint32_t value)
{
    return instruction->operands[operand].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
           (uint32_t)instruction->operands[operand].imm.value.u == value;
}

static bool is_division(const struct instruction *instruction)
{
    return is(instruction, ZYDIS_MNEMONIC_DIV);
}

/* "if (victim >= self) victim++" */
static bool skips_own_slot(const struct instruction *instruction)
{
    return is(instruction, ZYDIS_MNEMONIC_SBB) && has_immediate(instruction, 1, UINT32_MAX);
}

static bool tests_for_null(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    return is(instruction, ZYDIS_MNEMONIC_TEST) && operands[0].size == 64 &&
           operand_register(&operands[0]) != ZYDIS_REGISTER_NONE &&
           operand_register(&operands[0]) == operand_register(&operands[1]);
}

static bool is_direct_call(const struct instruction *instruction)
{
    uint64_t target;

    return is(instruction, ZYDIS_MNEMONIC_CALL) && instruction_target(instruction, &target);
}

static bool tests_result(const struct instruction *instruction)
{
    return tests_for_null(instruction) &&
           operand_register(&instruction->operands[0]) == ZYDIS_REGISTER_RAX;
}

static bool tests_proxy_bit(const struct instruction *instruction)
{
    const ZydisDecodedOperand *traits = &instruction->operands[0];

    return is(instruction, ZYDIS_MNEMONIC_TEST) && traits->type == ZYDIS_OPERAND_TYPE_MEMORY &&
           traits->mem.disp.value == TASK_TRAITS_OFFSET && has_immediate(instruction, 1, 1);
}

static bool tests_for_empty_proxy(const struct instruction *instruction)
{
    return is(instruction, ZYDIS_MNEMONIC_CMP) && has_immediate(instruction, 1, 1);
}

static bool is_compare_and_swap(const struct instruction *instruction)
{
    return is(instruction, ZYDIS_MNEMONIC_CMPXCHG) &&
           instruction->info.attributes & ZYDIS_ATTRIB_HAS_LOCK;
}

typedef bool matcher(const struct instruction *);

static const struct decision {
    matcher *before; /* what must come first, if anything */
    matcher *sets_flag;
    enum steal_outcome if_zero, otherwise;
} decisions[] = {
    {NULL, tests_for_null, STEAL_FAILED, STEAL_UNDECIDED},
    {is_direct_call, tests_result, STEAL_FAILED, STEAL_UNDECIDED},
    {NULL, tests_proxy_bit, STEAL_SUCCEEDED, STEAL_UNDECIDED},
    {NULL, tests_for_empty_proxy, STEAL_FAILED, STEAL_UNDECIDED},
    {NULL, is_compare_and_swap, STEAL_SUCCEEDED, STEAL_FAILED},
};

/* Moves past the next match in straight-line code. */
static bool pass(struct code code, uint64_t *at, matcher *matches)
{
    struct instruction instruction;

    for (int step = 0; step < MAX_STEPS && decode(code, *at, &instruction); step++) {
        *at = instruction_end(&instruction);
        if (matches(&instruction))
            return true;
        if (instruction_transfers_control(&instruction))
            break;
    }
    return false;
}

static bool uses_or_spoils_flag(const struct instruction *instruction)
{
    return instruction_transfers_control(instruction) || instruction_changes_zero_flag(instruction);
}

/* Adds the jump that follows a test, and moves on to where the flag was clear. */
static bool add_branch(struct code code, uint64_t *at, uint64_t cookie, GArray *sites)
{
    struct instruction jump;
    uint64_t target;

    for (int step = 0;; step++, *at = instruction_end(&jump)) {
        if (step == MAX_STEPS || !decode(code, *at, &jump))
            return false;
        if (uses_or_spoils_flag(&jump))
            break;
    }
    if ((!is(&jump, ZYDIS_MNEMONIC_JZ) && !is(&jump, ZYDIS_MNEMONIC_JNZ)) ||
        !instruction_target(&jump, &target))
        return false;

    struct code bytes = {code.bytes + (jump.address - code.address), jump.address,
                         jump.info.length};
    struct site site = {SITE_STEAL_BRANCH, jump.address, cookie, bytes};

    g_array_append_val(sites, site);
    *at = is(&jump, ZYDIS_MNEMONIC_JNZ) ? target : instruction_end(&jump);
    return true;
}

enum steal_match tbb_match_steal(struct code code, uint64_t boundary, uint64_t constant,
                                 GArray *sites)
{
    struct instruction draw;
    uint64_t at = boundary;

    do {
        if (!decode(code, at, &draw))
            return STEAL_NOT_RECOGNISED;
        at = instruction_end(&draw);
    } while (at <= constant);
    /* TBB draws random numbers for other purposes too. */
    if (!is(&draw, ZYDIS_MNEMONIC_IMUL) || !has_immediate(&draw, 2, RANDOM_MULTIPLIER) ||
        !pass(code, &at, is_division) || !pass(code, &at, skips_own_slot))
        return STEAL_ABSENT;
    for (size_t i = 0; i < G_N_ELEMENTS(decisions); i++) {
        const struct decision *decision = &decisions[i];

        if ((decision->before && !pass(code, &at, decision->before)) ||
            !pass(code, &at, decision->sets_flag) ||
            !add_branch(code, &at, STEAL_COOKIE(decision->if_zero, decision->otherwise), sites))
            return STEAL_NOT_RECOGNISED;
    }
    return STEAL_FOUND;
}

static bool find_steals(const struct object *object, GArray *sites)
{
    g_autoptr(GArray) segments = object_code(object);
    uint64_t boundary;

    for (guint i = 0; i < segments->len; i++) {
        struct code code = g_array_index(segments, struct code, i);

        for (uint64_t at = code.address; code_find(code, RANDOM_MULTIPLIER_BYTES, &at); at++)
            if (object_known_boundary(object, at, &boundary) &&
                tbb_match_steal(code, boundary, at, sites) == STEAL_NOT_RECOGNISED)
                return false;
    }
    return sites->len > 0;
}

/* All copies or none: the steals of only some would be a wrong figure. */
static void plan_tbb(struct planning *planning)
{
    if (find_steals(planning->object, planning->sites))
        return;
    g_array_set_size(planning->sites, 0);
    g_ptr_array_add(planning->problems,
                    g_strdup("this build's steal code is not recognised, so steals are unknown"));
}

const struct runtime tbb_runtime = {
    "tbb",
    "TBB",
    RUNTIME_SCHEDULER,
    "_ZN3tbb6detail2r15spawnERNS0_2d14taskERNS2_18task_group_contextE",
    plan_tbb,
};
