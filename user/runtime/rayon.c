/* Rust's rayon steals through crossbeam's deque, which a release build leaves named. */
#include "probe/values.h"
#include "runtime/scheduler.h"

#define FRONT_OF_QUEUE 0x100
#define MAX_STEPS_TO_SELF 12

static bool is_steal(const struct symbol *symbol)
{
    g_auto(SymbolNames) names = {.mangled = symbol->name};

    return symbol->is_function && strstr(symbol->name, "Stealer") &&
           g_regex_match_simple("^<?crossbeam_deque::deque::Stealer<.*>::steal$",
                                plain_name(&names), 0, 0);
}

/* Rust promises no calling convention. The result's address comes first, and then self. */
static bool has_self_second(const struct flow *flow)
{
    const struct step *step = flow->entry;

    for (int i = 0; step && i < MAX_STEPS_TO_SELF; i++, step = flow_next(flow, step)) {
        struct instruction instruction = step_instruction(step);

        if (operand_is_field(&instruction.operands[1], 0) &&
            instruction.operands[1].mem.base == ZYDIS_REGISTER_RSI)
            return true;
    }
    return false;
}

static bool plan_steal(struct scheduler_plan *plan, const struct flow *flow)
{
    /* A thread-local pointer leads to the WorkerThread on its stack, which holds the queue. */
    struct action aim = {.kind = STEAL_AIMED, .owner = {-512, 512, 0, 56, true}};
    int swaps = 0;

    if (!flow || !has_self_second(flow) ||
        !act_at_entry(plan, flow, (struct action){{FRAME, VALUE(RSI)}, .kind = STEAL_TRIED}))
        return false;
    FOR_EACH_STEP(step, flow) {
        struct instruction instruction = step_instruction(step);

        if (!step->in_function || !instruction_is_compare_and_swap(&instruction) ||
            !operand_is_field(&instruction.operands[0], FRONT_OF_QUEUE) ||
            !operand_place(&instruction.operands[0], &aim.values[1]))
            continue;
        aim.values[1] = (struct place){.base = aim.values[1].base};
        if (!act_after(plan, flow, step, (struct action){.kind = STEAL_SWAPPED}) ||
            !act_after(plan, flow, step, aim) ||
            !act_if(plan, flow, step, true, (struct action){.kind = STEAL_WON}))
            return false;
        swaps++;
    }
    return swaps == 1;
}

static bool plan_steals(struct scheduler_plan *plan)
{
    const struct object *object = plan->planning->object;
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);
    int copies = 0;

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if (!is_steal(symbol))
            continue;
        if (!plan_steal(plan, flow_of(plan, symbol_code(object, symbol))))
            return false;
        copies++;
    }
    return copies;
}

static void plan_rayon(struct planning *planning)
{
    plan_scheduler(planning, STEAL_PART(plan_steals, MEASURES_SWAPS), (struct scheduler_part){0});
}

static bool hides_rayon(const struct planning *planning)
{
    return has_hidden_runtime(planning->object, "rayon-core");
}

const struct runtime rayon_runtime = {
    .id = "rayon",
    .title = "rayon",
    .kind = RUNTIME_SCHEDULER,
    .plan = plan_rayon,
    .is_hidden_in = hides_rayon,
    .scheduler = SCHEDULER_RAYON,
};
