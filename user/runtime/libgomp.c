/*
 * GCC's OpenMP runtime. A team shares one queue, so nothing is stolen. No export names a task: it
 * is known by the field that holds its function, where that is stored and where it is called.
 */
#include "probe/values.h"
#include "runtime/scheduler.h"

#define MAX_STEPS_TO_CALL 8

static const struct scheduler_function team_functions[] = {
    {"GOMP_loop_end", WAIT(BARRIER)},
    {"GOMP_sections_end", WAIT(BARRIER)},
    {"GOMP_single_copy_*", WAIT(RUNTIME)},
    {0},
};

static const struct scheduler_function functions[] = {
    {"GOMP_task", {{FRAME, {1 + SAVED_RSP, true, 8}, VALUE(R9)}, .kind = TASK_DESCRIBED}},
    {"GOMP_taskwait", WAIT(CHILDREN)},
    {"GOMP_taskgroup_start", {.kind = TASK_OPEN_SCOPE}},
    {"GOMP_taskgroup_end", WAIT(SCOPE)},
    {"GOMP_barrier", WAIT(BARRIER)},
    {"GOMP_barrier_cancel", WAIT(BARRIER)},
    {"GOMP_*_end_cancel", WAIT(BARRIER)},
    {"GOMP_workshare_task_reduction_unregister", WAIT(RUNTIME)},
    {"GOMP_taskwait_depend*", GAP(DEPEND)},
    {"GOMP_taskwait_depend", WAIT(RUNTIME)},
    {"GOMP_taskloop*", GAP(TASKLOOP)},
    {"GOMP_ordered_start", GAP(ORDERED)},
    {"GOMP_ordered_start", WAIT(RUNTIME)},
    {"GOMP_doacross*_wait", GAP(ORDERED)},
    {"GOMP_doacross*_wait", WAIT(RUNTIME)},
    {0},
};

static bool calls_pointer(const struct step *step, struct place *target)
{
    if (!step->in_function || step->kind != STEP_INDIRECT_CALL)
        return false;

    struct instruction instruction = step_instruction(step);

    return operand_place(&instruction.operands[0], target);
}

/* Every call through a pointer in it runs a member of a team. Returns how many, or -1. */
static int plan_members(struct scheduler_plan *plan, const struct flow *flow)
{
    struct action begin = {{FRAME, FRAME, VALUE(RDI)}, .kind = TASK_BEGIN_MEMBER};
    int count = 0;

    FOR_EACH_STEP(step, flow) {
        if (!calls_pointer(step, &begin.values[1]))
            continue;
        if (!act_around_call(plan, flow, step, begin))
            return -1;
        count++;
    }
    return count;
}

static bool starts_team(const char *name)
{
    return g_regex_match_simple("^GOMP_parallel(_sections|_reductions|_loop_\\w+(?<!_start))?(@|$)",
                                name, 0, 0);
}

bool plan_gomp_teams(struct scheduler_plan *plan)
{
    const struct object *object = plan->planning->object;
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);
    const struct action fork = {{FRAME, VALUE(RDI), VALUE(RSI)}, .kind = TASK_FORK};

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if (!g_str_has_prefix(symbol->name, "GOMP_parallel") || !starts_team(symbol->name))
            continue;

        const struct flow *flow = flow_of(plan, symbol_code(object, symbol));

        if (!act_in_call(plan, flow, fork) || plan_members(plan, flow) < 0)
            return false;
    }
    return act_in_functions(plan, team_functions);
}

/* GOMP_parallel starts the team just before it runs its own share, and that names the function. */
static const struct flow *find_thread_function(struct scheduler_plan *plan)
{
    const struct flow *named = flow_named(plan, "gomp_thread_start");
    const struct flow *parallel = flow_named(plan, "GOMP_parallel"), *team_start = NULL;
    uint64_t callee = 0, address;
    struct place target;

    if (named || !parallel)
        return named;
    FOR_EACH_STEP(step, parallel) {
        if (calls_pointer(step, &target) && !team_start)
            team_start = flow_at(plan, callee);
        if (step->kind == STEP_CALL)
            callee = step->target;
    }
    for (guint i = 0; team_start && i < team_start->count; i++) {
        struct instruction load = step_instruction(&team_start->steps[i]);

        if (instruction_loads_address(&load, &address) &&
            operand_register(&load.operands[0]) == ZYDIS_REGISTER_RDX &&
            (named = flow_at(plan, address)) && named->entry->code.address == address)
            return named;
    }
    return NULL;
}

/* "task->function(task->data)"; gives the place of the function. */
static bool runs_queued_task(const struct flow *flow, const struct step *call, struct place *field)
{
    struct place data = IN_REGISTER(RDI);

    if (!calls_pointer(call, field))
        return false;
    for (int i = 0; i < MAX_STEPS_TO_CALL && !(field->in_memory && data.in_memory); i++) {
        if (!(call = flow_previous(flow, call)))
            return false;

        struct instruction instruction = step_instruction(call);

        if ((!field->in_memory && !follow_backwards(&instruction, field)) ||
            (!data.in_memory && !follow_backwards(&instruction, &data)))
            return false;
    }
    return field->in_memory && data.in_memory && field->base == data.base &&
           data.offset == field->offset + (int)sizeof(uint64_t);
}

/* 0 if the calls in GOMP_taskwait show none. */
static short function_field(struct scheduler_plan *plan)
{
    const struct flow *flow = flow_named(plan, "GOMP_taskwait");
    struct place field;

    for (guint i = 0; flow && i < flow->count; i++)
        if (runs_queued_task(flow, &flow->steps[i], &field))
            return field.offset;
    return 0;
}

static bool plan_queued_runs(struct scheduler_plan *plan, uint64_t near, short offset)
{
    g_autoptr(GPtrArray) flows = flows_around(plan, near);
    struct place field;
    int runs = 0;

    for (guint i = 0; i < flows->len; i++) {
        const struct flow *flow = flows->pdata[i];

        FOR_EACH_STEP(step, flow) {
            if (!runs_queued_task(flow, step, &field) || field.offset != offset)
                continue;
            if (!act_around_call(
                    plan, flow, step,
                    (struct action){{FRAME, {.base = field.base}}, .kind = TASK_BEGIN}))
                return false;
            runs++;
        }
    }
    /* At a barrier, in a taskwait, at a taskgroup's end, and waiting for a dependence. */
    return runs == 4;
}

/* The other function that a task comes with copies its data, and takes two arguments. */
static bool passes_second_argument(const struct flow *flow, const struct step *step)
{
    while ((step = flow_previous(flow, step)) && step->kind == STEP_PLAIN) {
        struct instruction instruction = step_instruction(step);

        if (instruction_writes_register(&instruction, ZYDIS_REGISTER_RSI))
            return instruction_is(&instruction, MOV) && instruction.info.operand_width == 64;
    }
    return false;
}

static bool stores_function(const struct step *step, short offset, struct place *task)
{
    struct instruction instruction = step_instruction(step);

    if (!step->in_function || !instruction_writes_memory(&instruction) ||
        !operand_place(&instruction.operands[0], task) || task->offset != offset ||
        task->base == IN_REGISTER(RSP).base)
        return false;
    *task = (struct place){.base = task->base};
    return true;
}

/* It either queues a task or runs it at once. */
static bool plan_creator(struct scheduler_plan *plan, const struct flow *flow, short offset)
{
    struct action spawn = {.kind = TASK_SPAWN};
    int stores = 0, runs = 0;
    struct place target;

    if (!flow)
        return false;
    FOR_EACH_STEP(step, flow) {
        if (stores_function(step, offset, &spawn.values[1]))
            stores += act_from(plan, flow, step, spawn) ? 1 : 2;
        else if (calls_pointer(step, &target) && !passes_second_argument(flow, step))
            runs += act_around_call(plan, flow, step, (struct action){.kind = TASK_BEGIN_INLINE})
                        ? 1
                        : 3;
    }
    return stores == 1 && (runs == 1 || runs == 2);
}

static bool plan_tasks(struct scheduler_plan *plan)
{
    static const char *const loops[] = {"GOMP_taskloop", "GOMP_taskloop_ull"};
    const struct flow *task = flow_named(plan, "GOMP_task");
    short offset = function_field(plan);

    if (!offset || !plan_creator(plan, task, offset) ||
        !plan_queued_runs(plan, task->entry->code.address, offset))
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(loops); i++) {
        const struct flow *loop = flow_named(plan, loops[i]);

        if (loop && !plan_creator(plan, loop, offset))
            return false;
    }
    if (!plan->planning->wishes->tasks)
        return true;

    const struct flow *thread = find_thread_function(plan);

    return thread && plan_members(plan, thread) > 0 && plan_gomp_teams(plan) &&
           act_in_functions(plan, functions);
}

static void plan_libgomp(struct planning *planning)
{
    plan_scheduler(planning, (struct scheduler_part){0},
                   TASK_PART(plan_tasks, planning->wishes->tasks ? MEASURES_SPAN : 0));
}

static bool hides_libgomp(const struct planning *planning)
{
    return has_hidden_runtime(planning->object, "\nlibgomp: ");
}

/* libomp has most of its exports too. */
const struct runtime libgomp_runtime = {
    .id = "libgomp",
    .title = "libgomp",
    .kind = RUNTIME_SCHEDULER,
    .marker = "GOMP_PLUGIN_malloc",
    .plan = plan_libgomp,
    .is_hidden_in = hides_libgomp,
    .scheduler = SCHEDULER_LIBGOMP,
};
