/* LLVM's OpenMP runtime. Two of the functions that matter are hidden. */
#include "runtime/scheduler.h"

#define LOAD_FIRST_ARGUMENT "\x48\x8d\x3d" /* lea rdi, [rip + ...] */
#define NO_THREAD_ID (-2)
#define LOCK_TO_THREAD (-0x40)
#define THREAD_TO_PTHREAD 0x18

/* These two have a call at each end, so a number stands for their stack pointer. */
#define SERIAL_TEAM NUMBER(1)
#define SERIAL_TASK NUMBER(2)

static const struct scheduler_function functions[] = {
    {"__kmpc_fork_call",
     {{FRAME, VALUE(RDX), VALUE(RCX), VALUE(RSI)}, .kind = TASK_FORK, .dialect = DIALECT_KMP}},
    {"__kmp_invoke_microtask",
     {{FRAME, VALUE(RDI), VALUE(R8), VALUE(RCX)},
      .kind = TASK_BEGIN_MEMBER,
      .dialect = DIALECT_KMP}},
    {"__kmpc_serialized_parallel", {{SERIAL_TEAM}, .kind = TASK_FORK, .dialect = DIALECT_SERIAL}},
    {"__kmpc_serialized_parallel",
     {{SERIAL_TEAM}, .kind = TASK_BEGIN_MEMBER, .dialect = DIALECT_SERIAL}},
    {"__kmpc_end_serialized_parallel", {{SERIAL_TEAM}, .kind = TASK_END}},
    {"__kmpc_end_serialized_parallel", {{SERIAL_TEAM}, .kind = TASK_RESUME}},
    {"__kmpc_omp_task_alloc",
     {{FRAME, VALUE(RDX), NUMBER(1)}, .kind = TASK_DESCRIBED, .dialect = DIALECT_KMP}},
    {"__kmpc_omp_task", {{FRAME, VALUE(RDX)}, .kind = TASK_SPAWN}},
    {"__kmpc_omp_task_with_deps", {{FRAME, VALUE(RDX)}, .kind = TASK_SPAWN, .gap = GAP_DEPEND}},
    {"__kmpc_omp_task_begin_if0",
     {{SERIAL_TASK}, .kind = TASK_BEGIN_INLINE, .dialect = DIALECT_SERIAL}},
    {"__kmpc_omp_task_complete_if0", {{SERIAL_TASK}, .kind = TASK_END}},
    {"__kmpc_omp_taskwait", WAIT(CHILDREN)},
    {"__kmpc_taskgroup", {.kind = TASK_OPEN_SCOPE}},
    {"__kmpc_end_taskgroup", WAIT(SCOPE)},
    {"__kmpc_barrier", WAIT(BARRIER)},
    {"__kmpc_copyprivate", WAIT(BARRIER)},
    /* Not every thread comes to these, or waits in them. */
    {"__kmpc_reduce*", WAIT(RUNTIME)},
    {"__kmpc_end_reduce", WAIT(RUNTIME)},
    {"__kmpc_omp_*wait_deps*", GAP(DEPEND)},
    {"__kmpc_omp_*wait_deps*", WAIT(RUNTIME)},
    {"__kmpc_taskloop*", GAP(TASKLOOP)},
    {"__kmpc_ordered", GAP(ORDERED)},
    {"__kmpc_ordered", WAIT(RUNTIME)},
    {"__kmpc_doacross_wait", GAP(ORDERED)},
    {"__kmpc_doacross_wait", WAIT(RUNTIME)},
    {0},
};

static const struct flow *find_by_symbol(struct scheduler_plan *plan, const char *name, int *copies)
{
    const struct object *object = plan->planning->object;
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);
    const struct flow *flow = NULL;

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        g_auto(SymbolNames) names = {.mangled = symbol->name};

        if (symbol->is_function && strstr(symbol->name, name) && !strstr(symbol->name, ".cold") &&
            g_str_equal(plain_name(&names), name)) {
            flow = flow_of(plan, symbol_code(object, symbol));
            ++*copies;
        }
    }
    return flow;
}

/* Builds with assertions, such as Debian's, have each function trace "NAME(enter)". */
static const struct flow *find_by_trace(struct scheduler_plan *plan, const char *name, int *copies)
{
    const struct object *object = plan->planning->object;
    g_autofree char *trace = g_strconcat(name, "(enter)", NULL);
    struct code code = object_section(object, ".text");
    const struct flow *flow = NULL;
    struct instruction load;
    uint64_t address;

    for (uint64_t at = code.address; code_find(code, LOAD_FIRST_ARGUMENT, &at); at++) {
        if (!decode(code, at, &load) || !instruction_loads_address(&load, &address) ||
            !g_str_has_prefix(object_string(object, address) ?: "", trace))
            continue;
        flow = flow_at(plan, at);
        *copies += flow && flow_step_at(flow, at) ? 1 : 2;
    }
    return flow;
}

/* Null unless there is exactly one: more are clones or inlined copies. */
static const struct flow *find_hidden(struct scheduler_plan *plan, const char *name)
{
    int copies = 0;
    const struct flow *flow = find_by_symbol(plan, name, &copies);

    if (!copies)
        flow = find_by_trace(plan, name, &copies);
    return copies == 1 ? flow : NULL;
}

static bool takes_bootstrap_lock(const struct flow *flow, const struct step *call)
{
    const struct step *before = flow_previous(flow, call);

    if ((call->kind != STEP_CALL && call->kind != STEP_INDIRECT_CALL) || !before)
        return false;

    struct instruction instruction = step_instruction(before);

    return instruction_is(&instruction, MOV) &&
           operand_register(&instruction.operands[0]) == ZYDIS_REGISTER_RSI &&
           operand_is_number(&instruction.operands[1], NO_THREAD_ID);
}

/* The arguments differ by release, but the first lock is always that of the victim's queue. */
static bool plan_steals(struct scheduler_plan *plan)
{
    const struct flow *flow = find_hidden(plan, "__kmp_steal_task");
    const struct action aim = {{FRAME, VALUE(RDI)},
                               .kind = STEAL_AIMED,
                               .route = {{LOCK_TO_THREAD, THREAD_TO_PTHREAD}, 2},
                               .owner = {.words = 1}};

    if (!act_at_entry(plan, flow, (struct action){.kind = STEAL_TRIED}))
        return false;
    FOR_EACH_STEP(step, flow)
        if (step->in_function && takes_bootstrap_lock(flow, step))
            return act_from(plan, flow, step, aim) &&
                   act_at_exits(plan, flow,
                                (struct action){{FRAME, VALUE(RAX)},
                                                STOLEN_IF_NOT_NULL,
                                                .kind = STEAL_RETURNED});
    return false;
}

static bool plan_tasks(struct scheduler_plan *plan)
{
    return flow_named(plan, "__kmp_invoke_microtask") && act_in_functions(plan, functions) &&
           plan_gomp_teams(plan) &&
           act_in_call(plan, find_hidden(plan, "__kmp_invoke_task"),
                       (struct action){{FRAME, VALUE(RSI)}, .kind = TASK_BEGIN});
}

static void plan_libomp(struct planning *planning)
{
    plan_scheduler(planning, STEAL_PART(plan_steals, 0), TASK_PART(plan_tasks, MEASURES_SPAN));
}

static bool hides_libomp(const struct planning *planning)
{
    return has_hidden_runtime(planning->object, "KMP_TASK_STEALING_CONSTRAINT");
}

const struct runtime libomp_runtime = {
    .id = "libomp",
    .title = "libomp",
    .kind = RUNTIME_SCHEDULER,
    .marker = "__kmpc_fork_call",
    .plan = plan_libomp,
    .is_hidden_in = hides_libomp,
    .scheduler = SCHEDULER_LIBOMP,
};
