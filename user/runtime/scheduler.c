#include "runtime/scheduler.h"

#include <fnmatch.h>

#include "target/unwind_tables.h"

#define LIBRARY_REACH (384 << 10)
#define MAX_STEPS_TO_JUMP 16
#define IF_ZERO (CONDITIONAL | 4)

struct placed_action {
    struct code code;
    struct action action;
};

struct scheduler_plan scheduler_plan_new(struct planning *planning)
{
    return (struct scheduler_plan){planning,
                                   g_array_new(false, false, sizeof(struct placed_action)),
                                   g_ptr_array_new_with_free_func((GDestroyNotify)flow_free)};
}

void scheduler_plan_clear(struct scheduler_plan *plan)
{
    g_array_unref(plan->actions);
    g_ptr_array_unref(plan->flows);
}

bool has_hidden_runtime(const struct object *object, const char *signature)
{
    /* Reading every library's constants would take long. These runtimes all size their stacks. */
    return (object_is_program(object) || object_imports(object, "pthread_getattr_np")) &&
           object_mentions(object, signature);
}

const struct flow *flow_of(struct scheduler_plan *plan, struct code function)
{
    struct flow *flow = flow_new(plan->planning->object, function);

    g_ptr_array_add(plan->flows, flow);
    return flow;
}

const struct flow *flow_at(struct scheduler_plan *plan, uint64_t address)
{
    struct code function;

    return function_holding(plan->planning->object, address, &function) ? flow_of(plan, function)
                                                                        : NULL;
}

const struct flow *flow_named(struct scheduler_plan *plan, const char *name)
{
    const struct object *object = plan->planning->object;
    const struct symbol *symbol = symbols_find(object_symbols(object, SYMBOLS_ALL), name);

    return symbol && symbol->is_function ? flow_of(plan, symbol_code(object, symbol)) : NULL;
}

GPtrArray *flows_around(struct scheduler_plan *plan, uint64_t address)
{
    GPtrArray *flows = g_ptr_array_new();
    struct code function = {.address = address - MIN(address, LIBRARY_REACH)};

    while (
        unwind_function_from(plan->planning->object, function.address + function.size, &function) &&
        function.address < address + LIBRARY_REACH) {
        const struct flow *flow = flow_of(plan, function);

        if (flow)
            g_ptr_array_add(flows, (void *)flow);
    }
    return flows;
}

static struct action with_frame(struct action action)
{
    if (!action.values[0].base && !action.values[0].offset)
        action.values[0] = IN_REGISTER(RSP);
    return action;
}

static void place_at(struct scheduler_plan *plan, const struct point *point, struct action action)
{
    const struct place result = point->values[1];

    /* An exit that always returns failure needs no trap. */
    if (action.kind == STEAL_RETURNED && !result.base &&
        !steal_rule_holds(&action.rule, result.offset))
        return;
    memcpy(action.values, point->values, sizeof(action.values));
    action.condition = point->condition;
    action.stepped = point->stepped;
    action.scheduler = plan->planning->runtime->scheduler;
    g_array_append_vals(plan->actions, &(struct placed_action){point->code, action}, 1);
}

typedef bool point_finder(const struct flow *flow, const struct step *step, const place_list values,
                          GArray *points);

static bool act(struct scheduler_plan *plan, point_finder *find, const struct flow *flow,
                const struct step *step, struct action action)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));

    action = with_frame(action);
    if (!flow || !step || !find(flow, step, action.values, points))
        return false;
    for (guint i = 0; i < points->len; i++)
        place_at(plan, &g_array_index(points, struct point, i), action);
    return true;
}

static bool find_exits(const struct flow *flow, const struct step *step G_GNUC_UNUSED,
                       const place_list values, GArray *points)
{
    return points_at_exits(flow, values, points);
}

bool act_at_entry(struct scheduler_plan *plan, const struct flow *flow, struct action action)
{
    return flow && act_from(plan, flow, flow->entry, action);
}

bool act_at_exits(struct scheduler_plan *plan, const struct flow *flow, struct action action)
{
    return flow && act(plan, find_exits, flow, flow->entry, action);
}

bool act_before(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
                struct action action)
{
    return act(plan, points_at_or_before, flow, step, action);
}

bool act_from(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
              struct action action)
{
    return act(plan, points_at_or_after, flow, step, action);
}

bool act_after(struct scheduler_plan *plan, const struct flow *flow, const struct step *step,
               struct action action)
{
    const struct step *next = flow_next(flow, step);

    return next && !next->source && act_from(plan, flow, next, action);
}

static const struct step *deciding_jump(const struct flow *flow, const struct step *step)
{
    for (int i = 0; i < MAX_STEPS_TO_JUMP && (step = flow_next(flow, step)) && !step->source; i++) {
        struct instruction instruction = step_instruction(step);

        if (step->kind != STEP_PLAIN)
            return (step->condition & ~1) == IF_ZERO ? step : NULL;
        if (instruction_changes_zero_flag(&instruction))
            break;
    }
    return NULL;
}

const struct step *way_if(const struct flow *flow, const struct step *test, bool zero)
{
    const struct step *jump = test ? deciding_jump(flow, test) : NULL;

    return !jump ? NULL : (jump->condition == IF_ZERO) == zero ? jump->to : flow_next(flow, jump);
}

bool act_if(struct scheduler_plan *plan, const struct flow *flow, const struct step *test,
            bool zero, struct action action)
{
    const struct step *jump = deciding_jump(flow, test);

    if (!jump)
        return false;

    struct point point = point_on(jump, IF_ZERO | !zero, with_frame(action).values);

    place_at(plan, &point, action);
    return true;
}

bool act_in_call(struct scheduler_plan *plan, const struct flow *flow, struct action action)
{
    bool waits = action.kind == TASK_WAIT || action.kind == TASK_FORK;
    bool begins = action.kind == TASK_BEGIN || action.kind == TASK_BEGIN_MEMBER;

    /* What is not tied to the stack pointer is ended by another call. */
    return act_at_entry(plan, flow, action) &&
           ((!waits && !begins) || action.dialect == DIALECT_SERIAL ||
            act_at_exits(plan, flow, (struct action){.kind = waits ? TASK_RESUME : TASK_END}));
}

bool act_around_call(struct scheduler_plan *plan, const struct flow *flow, const struct step *call,
                     struct action action)
{
    const struct action end = {{FRAME_OF_NEXT_CALL}, .kind = TASK_END};
    const struct step *next = flow_next(flow, call);

    /* Other ways may join after the call. An end that matches no beginning is passed over. */
    action.values[0] = end.values[0];
    return act_before(plan, flow, call, action) &&
           (!plan->planning->wishes->tasks || act_from(plan, flow, next, end));
}

bool act_at_swaps(struct scheduler_plan *plan, const struct flow *flow)
{
    if (!flow)
        return false;
    FOR_EACH_STEP(step, flow) {
        struct instruction instruction = step_instruction(step);

        if (instruction_is_compare_and_swap(&instruction) &&
            !act_after(plan, flow, step, (struct action){.kind = STEAL_SWAPPED}))
            return false;
    }
    return true;
}

bool act_in_functions(struct scheduler_plan *plan, const struct scheduler_function *table)
{
    const struct object *object = plan->planning->object;
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);

    for (; table->name; table++) {
        for (guint i = 0; i < symbols->len; i++) {
            const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

            /* The dot is a compiler's, in the name of a part. */
            if (symbol->is_function && fnmatch(table->name, symbol->name, 0) == 0 &&
                !strchr(symbol->name, '.') &&
                !act_in_call(plan, flow_of(plan, symbol_code(object, symbol)), table->action))
                return false;
        }
    }
    return true;
}

static int by_address(const void *left, const void *right)
{
    const struct placed_action *a = left, *b = right;

    return (a->code.address > b->code.address) - (a->code.address < b->code.address);
}

static bool is_same_action(const struct action *a, const struct action *b)
{
    return a->kind == b->kind && a->condition == b->condition &&
           a->route.candidate == b->route.candidate &&
           memcmp(a->values, b->values, sizeof(a->values)) == 0;
}

/* Aliases, and functions that end in the same code, ask for the same action more than once. */
static void add_once(GArray *actions, guint first, const struct action *action)
{
    for (guint i = first; i < actions->len; i++)
        if (is_same_action(&g_array_index(actions, struct action, i), action))
            return;
    if (actions->len > first)
        g_array_index(actions, struct action, actions->len - 1).has_next = true;
    g_array_append_val(actions, *action);
}

/* The sort keeps the order of the actions at one instruction. */
static bool add_sites(const struct scheduler_plan *plan)
{
    GArray *actions = plan->planning->catalog->actions;
    struct site site = {.kind = SITE_SCHEDULER};

    g_array_sort(plan->actions, by_address);
    for (guint i = 0; i < plan->actions->len; i++) {
        const struct placed_action *placed = &g_array_index(plan->actions, struct placed_action, i);

        if (placed->code.address != site.address) {
            site = (struct site){SITE_SCHEDULER,
                                 placed->code.address,
                                 {.subject = actions->len},
                                 placed->code,
                                 .may_be_throttled = placed->action.kind > STEAL_RETURNED &&
                                                     !plan->planning->wishes->tasks};
            g_array_append_val(plan->planning->sites, site);
        }
        if (actions->len == MAX_ACTIONS ||
            actions->len - site.cookie.subject == MAX_ACTIONS_AT_SITE)
            return false;
        add_once(actions, site.cookie.subject, &placed->action);
    }
    return true;
}

static void plan_part(struct scheduler_plan *plan, struct scheduler_part part)
{
    guint before = plan->actions->len, problems = plan->planning->problems->len;

    if (!part.plan)
        return;
    if (part.plan(plan)) {
        plan->planning->measures |= part.measures;
        return;
    }
    g_array_set_size(plan->actions, before);
    if (plan->planning->problems->len == problems)
        note_problem(plan->planning, "this build's %s code is not recognised, so %s are unknown",
                     part.code, part.figures);
}

void plan_scheduler(struct planning *planning, struct scheduler_part steals,
                    struct scheduler_part tasks)
{
    g_auto(SchedulerPlan) plan = scheduler_plan_new(planning);

    plan_part(&plan, steals);
    if (planning->wishes->tasks || !(tasks.measures & MEASURES_SPAN))
        plan_part(&plan, tasks);
    if (add_sites(&plan))
        return;
    g_array_set_size(planning->sites, 0);
    planning->measures = 0;
    note_problem(planning, "the schedulers need more than %d probes", MAX_ACTIONS);
}
