/*
 * oneTBB's steals. arena::steal_task has no symbol and is inlined several times, so each copy is
 * found by how it draws a random victim, and must then have all of these, each with its jump:
 *
 *     a test whether the victim's pool is empty      an attempt
 *     a compare-and-swap that locks the pool         which shows the victim; it may be in a callee
 *     a test whether the task is a proxy             stolen if it is not
 *     a compare-and-swap for the proxy's task        stolen if it wins
 */
#include "runtime/tbb.h"

#include "probe/values.h"
#include "target/unwind_tables.h"

#define RANDOM_MULTIPLIER 0x9e3779b1
#define RANDOM_MULTIPLIER_BYTES "\xb1\x79\x37\x9e"
#define ANY_SLOT 0xfffe
#define TASK_TRAITS 8
#define POOL_TO_DISPATCHER 0xa0
#define MAX_STEPS 32
#define NEAR 6

typedef bool matcher(const struct instruction *);

static bool draws_number(const struct instruction *instruction)
{
    return instruction_is(instruction, IMUL) &&
           operand_is_number(&instruction->operands[2], RANDOM_MULTIPLIER);
}

static bool divides(const struct instruction *instruction)
{
    return instruction_is(instruction, DIV);
}

/* "if (victim >= self) victim++" */
static bool skips_own_slot(const struct instruction *instruction)
{
    return instruction_is(instruction, SBB) && operand_is_number(&instruction->operands[1], -1);
}

static bool tests_for_null(const struct instruction *instruction)
{
    const ZydisDecodedOperand *operands = instruction->operands;

    return instruction_is(instruction, TEST) && operands[0].size == 64 &&
           operand_register(&operands[0]) != ZYDIS_REGISTER_NONE &&
           operand_register(&operands[0]) == operand_register(&operands[1]);
}

static bool tests_for_locked_pool(const struct instruction *instruction)
{
    return instruction_is(instruction, CMP) && operand_is_number(&instruction->operands[1], -1);
}

static bool tests_for_proxy(const struct instruction *instruction)
{
    return instruction_is(instruction, TEST) &&
           operand_is_field(&instruction->operands[0], TASK_TRAITS) &&
           operand_is_number(&instruction->operands[1], 1);
}

static bool tests_for_empty_proxy(const struct instruction *instruction)
{
    return instruction_is(instruction, CMP) && operand_is_number(&instruction->operands[1], 1);
}

/* Only a thief marks its task as having come from any slot. */
static bool marks_as_stolen(const struct instruction *instruction)
{
    const ZydisDecodedOperand *value = &instruction->operands[1];

    return instruction_is(instruction, MOV) &&
           (operand_is_number(value, ANY_SLOT) || operand_is_number(value, (int16_t)ANY_SLOT));
}

static bool calls_directly(const struct instruction *instruction)
{
    uint64_t target;

    return instruction_is(instruction, CALL) && instruction_target(instruction, &target);
}

static bool step_matches(const struct step *step, matcher *matches)
{
    struct instruction instruction = step_instruction(step);

    return matches(&instruction);
}

/* The next match in straight-line code. */
static const struct step *find(const struct flow *flow, const struct step *step, matcher *matches)
{
    for (int i = 0; step && i < MAX_STEPS; i++, step = flow_next(flow, step)) {
        if (step_matches(step, matches))
            return step;
        if (step->kind != STEP_PLAIN)
            break;
    }
    return NULL;
}

static const struct step *past(const struct flow *flow, const struct step *step, matcher *is_test)
{
    return way_if(flow, find(flow, step, is_test), false);
}

static bool plan_pool_lock(struct scheduler_plan *plan, const struct flow *flow,
                           const struct step *step)
{
    const struct step *call = find(flow, step, calls_directly);

    if (call) {
        flow = flow_at(plan, call->target);
        step = flow ? flow->entry : NULL;
    }

    const struct step *swap =
        find(flow, past(flow, past(flow, step, tests_for_null), tests_for_locked_pool),
             instruction_is_compare_and_swap);
    struct action aim = {.kind = STEAL_AIMED,
                         .route = {{POOL_TO_DISPATCHER, 0}, 2},
                         /* Every thread keeps its thread_data under a pthread key. */
                         .owner = {.words = 320}};

    if (!swap)
        return false;

    struct instruction instruction = step_instruction(swap);
    bool has_pool = operand_place(&instruction.operands[0], &aim.values[1]);

    aim.values[1].in_memory = false;
    return has_pool && act_after(plan, flow, swap, (struct action){.kind = STEAL_SWAPPED}) &&
           act_after(plan, flow, swap, aim);
}

static bool is_marked_as_stolen(const struct flow *flow, const struct step *test)
{
    const struct step *start = test;

    for (int i = 0; i < NEAR && flow_previous(flow, start) && start[-1].kind == STEP_PLAIN; i++)
        start--;
    return find(flow, start, marks_as_stolen) ||
           find(flow, way_if(flow, test, true), marks_as_stolen);
}

static bool plan_verdict(struct scheduler_plan *plan, const struct flow *flow,
                         const struct step *test)
{
    const struct step *swap =
        find(flow, past(flow, way_if(flow, test, false), tests_for_empty_proxy),
             instruction_is_compare_and_swap);
    const struct action won = {.kind = STEAL_WON};

    return swap && is_marked_as_stolen(flow, test) && way_if(flow, swap, true) &&
           act_if(plan, flow, test, true, won) &&
           act_after(plan, flow, swap, (struct action){.kind = STEAL_SWAPPED}) &&
           act_if(plan, flow, swap, true, won);
}

int plan_tbb_steals_in(struct scheduler_plan *plan, const struct flow *flow)
{
    int attempts = 0, verdicts = 0;

    FOR_EACH_STEP(step, flow) {
        /* TBB draws random numbers for other purposes too. */
        const struct step *choice = step->in_function && step_matches(step, draws_number)
                                        ? find(flow, find(flow, step, divides), skips_own_slot)
                                        : NULL;
        const struct step *test = find(flow, choice, tests_for_null);
        const struct action tried = {.kind = STEAL_TRIED};

        if (!choice)
            continue;
        if (!test || !act_if(plan, flow, test, true, tried) ||
            !act_if(plan, flow, test, false, tried) ||
            !plan_pool_lock(plan, flow, way_if(flow, test, false)))
            return -1;
        attempts++;
    }
    FOR_EACH_STEP(step, flow)
        verdicts += attempts && step->in_function && step_matches(step, tests_for_proxy) &&
                    plan_verdict(plan, flow, step);
    return verdicts == attempts ? attempts : -1;
}

bool plan_tbb_steals(struct scheduler_plan *plan)
{
    g_autoptr(GArray) segments = object_code(plan->planning->object);
    int copies = 0;

    for (guint i = 0; i < segments->len; i++) {
        struct code code = g_array_index(segments, struct code, i), function = {0};

        for (uint64_t at = code.address; code_find(code, RANDOM_MULTIPLIER_BYTES, &at); at++) {
            if (at < function.address + function.size ||
                !unwind_function_at(plan->planning->object, at, &function))
                continue;

            const struct flow *flow = flow_of(plan, function);
            int found = flow ? plan_tbb_steals_in(plan, flow) : 0;

            if (found < 0)
                return false;
            copies += found;
        }
    }
    return copies;
}
