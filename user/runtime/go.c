/* Go's scheduler. runqsteal(thief, victim, ...) takes half a queue, and returns one goroutine. */
#include "runtime/scheduler.h"

#define STACK_GUARD_IN_GOROUTINE 0x10
#define WORD_OF_THREAD_IN_GOROUTINE 6

/* Where a processor names its thread: up to Go 1.22, and since. */
static const short thread_in_processor[VICTIM_CANDIDATES] = {0x38, 0x30};

/* That it checks its stack through r14 shows both a function's start and Go's register convention.
 */
static const struct flow *go_function(struct scheduler_plan *plan, const char *name)
{
    const struct flow *flow = flow_named(plan, name);

    if (!flow)
        return NULL;

    struct instruction first = step_instruction(flow->entry);

    return instruction_is(&first, CMP) &&
                   operand_is_field(&first.operands[1], STACK_GUARD_IN_GOROUTINE) &&
                   first.operands[1].mem.base == ZYDIS_REGISTER_R14
               ? flow
               : NULL;
}

static bool plan_steals(struct scheduler_plan *plan)
{
    const struct flow *flow = go_function(plan, "runtime.runqsteal");

    if (!act_at_entry(plan, flow, (struct action){.kind = STEAL_TRIED}))
        return false;
    for (int i = 0; i < VICTIM_CANDIDATES; i++)
        act_at_entry(plan, flow,
                     (struct action){{FRAME, VALUE(RBX)},
                                     .kind = STEAL_AIMED,
                                     .route = {{thread_in_processor[i]}, 1, i},
                                     /* A thread keeps its goroutine just below its pointer. */
                                     .owner = {-1, 1, WORD_OF_THREAD_IN_GOROUTINE, 1}});
    return act_at_swaps(plan, go_function(plan, "runtime.runqgrab")) &&
           act_at_exits(
               plan, flow,
               (struct action){{FRAME, VALUE(RAX)}, STOLEN_IF_NOT_NULL, .kind = STEAL_RETURNED});
}

static void plan_go(struct planning *planning)
{
    plan_scheduler(planning, STEAL_PART(plan_steals, MEASURES_SWAPS), (struct scheduler_part){0});
}

static bool hides_go(const struct planning *planning)
{
    return go_table(planning->object).size;
}

const struct runtime go_runtime = {
    .id = "go",
    .title = "Go",
    .kind = RUNTIME_SCHEDULER,
    .plan = plan_go,
    .is_hidden_in = hides_go,
    .scheduler = SCHEDULER_GO,
};
