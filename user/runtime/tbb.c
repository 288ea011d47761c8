/* oneTBB's tasks. Its exports show spawns and waits; the loops that run tasks are found by shape.
 */
#include "runtime/tbb.h"

#define EXPORT(rest) "_ZN3tbb6detail2r1" rest
#define SPAWN EXPORT("5spawnERNS0_2d14taskERNS2_18task_group_contextE")
#define EXECUTE_IN_TABLE 0x10
#define CANCEL_IN_TABLE 0x18
#define MAX_STEPS_TO_CALL 3
#define PROXY_CONTEXT 0xff
#define MAX_STEPS_FROM_CONTEXT 14

static const struct scheduler_function functions[] = {
    {SPAWN "*", {{FRAME, VALUE(RDI), VALUE(RSI)}, .kind = TASK_SPAWN}},
    {EXPORT("6submitE*"), {{FRAME, VALUE(RDI), VALUE(RSI)}, .kind = TASK_SPAWN}},
    {EXPORT("7enqueueE*"), {{FRAME, VALUE(RDI)}, .kind = TASK_ENQUEUE, .gap = GAP_ENQUEUE}},
    {EXPORT("16execute_and_waitE*"), {{FRAME, VALUE(RDI), VALUE(RSI)}, .kind = TASK_SPAWN}},
    {EXPORT("16execute_and_waitE*"),
     {{FRAME, VALUE(RSI)}, .kind = TASK_WAIT, .wait_for = WAIT_FOR_GROUP}},
    {EXPORT("4waitERNS0_2d112wait_context*"),
     {{FRAME, VALUE(RSI)}, .kind = TASK_WAIT, .wait_for = WAIT_FOR_GROUP}},
    /* Some builds inline a pipeline's spawns and wait, so it stands for both itself. */
    {EXPORT("17parallel_pipelineE*"),
     {{FRAME, NUMBER(0), VALUE(RDI)}, .kind = TASK_SPAWN, .gap = GAP_PIPELINE}},
    {EXPORT("17parallel_pipelineE*"),
     {{FRAME, VALUE(RDI)}, .kind = TASK_WAIT, .wait_for = WAIT_FOR_GROUP}},
    /* A reduction asks this just before it combines two results. */
    {EXPORT("28is_group_execution_cancelledE*"), {.kind = TASK_MAY_COMBINE}},
    {EXPORT("10deallocateE*execution_dataE"), {{FRAME, VALUE(RSI), VALUE(RDX)}, .kind = TASK_FREE}},
    {EXPORT("7suspendE*"), {.kind = TASK_SUSPEND}},
    {0},
};

/* The call of a virtual function that a way leads straight to, or null. */
static const struct step *method_call(const struct flow *flow, const struct step *step, int offset)
{
    for (int i = 0; step && step->kind == STEP_PLAIN && i < MAX_STEPS_TO_CALL; i++)
        step = flow_next(flow, step);
    if (!step || step->kind != STEP_INDIRECT_CALL)
        return NULL;

    struct instruction instruction = step_instruction(step);

    return operand_is_field(&instruction.operands[0], offset) ? step : NULL;
}

/* Whether the code before asks if a context is cancelled, which first looks through a proxy. */
static bool follows_context_test(const struct flow *flow, const struct step *step)
{
    for (int i = 0; i < MAX_STEPS_FROM_CONTEXT && (step = flow_previous(flow, step)); i++) {
        struct instruction instruction = step_instruction(step);

        if (instruction_is(&instruction, CMP) && instruction.operands[0].size == 8 &&
            instruction.operands[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
            (uint8_t)instruction.operands[1].imm.value.u == PROXY_CONTEXT)
            return true;
    }
    return false;
}

static const struct step *after_call(const struct flow *flow, const struct step *call)
{
    const struct step *next = flow_next(flow, call);

    return next && next->kind == STEP_JUMP ? next->to : next;
}

static const struct step *method_call_after(const struct flow *flow, const struct step *branch,
                                            int offset)
{
    return method_call(flow, branch->to, offset)
               ?: method_call(flow, flow_next(flow, branch), offset);
}

/* "task = cancelled ? task->cancel() : task->execute()". Returns 0 for any other branch, or -1. */
static int plan_dispatch(struct scheduler_plan *plan, const struct flow *flow,
                         const struct step *branch)
{
    const struct action begin = {{FRAME_OF_NEXT_CALL, VALUE(RDI)}, .kind = TASK_BEGIN};
    const struct action end = {{FRAME_OF_NEXT_CALL, VALUE(RAX)}, .kind = TASK_END};
    const struct step *execute = method_call_after(flow, branch, EXECUTE_IN_TABLE);
    const struct step *cancel = execute ? method_call_after(flow, branch, CANCEL_IN_TABLE) : NULL;

    if (!cancel || !follows_context_test(flow, branch))
        return 0;

    const struct step *join = after_call(flow, execute);
    /* Both come to one place by one jump, and nothing else does; or each goes its own way. */
    bool has_ends =
        join && join == after_call(flow, cancel)
            ? join->source && !join->source->co_source && act_from(plan, flow, join, end)
            : act_after(plan, flow, execute, end) && act_after(plan, flow, cancel, end);

    return has_ends && act_before(plan, flow, execute, begin) &&
                   act_before(plan, flow, cancel, begin)
               ? 1
               : -1;
}

static bool plan_tasks(struct scheduler_plan *plan)
{
    const struct flow *spawn = flow_named(plan, SPAWN);

    if (!spawn)
        return false;

    g_autoptr(GPtrArray) flows = flows_around(plan, spawn->entry->code.address);
    int loops = 0;

    for (guint i = 0; i < flows->len; i++) {
        const struct flow *flow = flows->pdata[i];

        FOR_EACH_STEP(step, flow) {
            int found = step->in_function && step->kind == STEP_BRANCH
                            ? plan_dispatch(plan, flow, step)
                            : 0;

            if (found < 0)
                return false;
            loops += found;
        }
    }
    /* A worker, a waiter and a coroutine each have a loop, with and without Intel's tracing. */
    return loops >= 6 && act_in_functions(plan, functions);
}

static void plan_tbb(struct planning *planning)
{
    plan_scheduler(planning, STEAL_PART(plan_tbb_steals, MEASURES_SWAPS),
                   TASK_PART(plan_tasks, MEASURES_SPAN));
}

static bool hides_tbb(const struct planning *planning)
{
    return has_hidden_runtime(planning->object, "TBB failed to initialize task scheduler TLS");
}

const struct runtime tbb_runtime = {
    .id = "tbb",
    .title = "TBB",
    .kind = RUNTIME_SCHEDULER,
    .marker = SPAWN,
    .plan = plan_tbb,
    .is_hidden_in = hides_tbb,
    .scheduler = SCHEDULER_TBB,
};
