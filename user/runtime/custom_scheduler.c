/* A scheduler whose functions the user has named. */
#include "probe/callers.h"
#include "runtime/scheduler.h"

static const struct place arguments[] = {
    NUMBER(0), VALUE(RDI), VALUE(RSI), VALUE(RDX), VALUE(RCX), VALUE(R8), VALUE(R9),
};

bool custom_function_parse(const char *text, enum custom_role role,
                           struct custom_function *function)
{
    static const char *const forms[CUSTOM_ROLES] = {
        [CUSTOM_STEAL] = "^([^@]+)$",
        [CUSTOM_SPAWN] = "^([^@]+)(?:@([1-6])(?:,([1-6]))?)?$",
        [CUSTOM_RUN] = "^([^@]+)(?:@([1-6]))?$",
        [CUSTOM_SYNC] = "^([^@]+)()(?:@([1-6]))?$",
    };
    /* The text before the match, the groups that took part, and the text after. */
    g_auto(GStrv) parts = g_regex_split_simple(forms[role], text, 0, 0);
    guint count = g_strv_length(parts);

    if (count < 3)
        return false;
    pattern_free(function->pattern);
    *function = (struct custom_function){pattern_new(parts[1]), *parts[2] ? *parts[2] - '0' : 1,
                                         count > 4 ? *parts[3] - '0' : 0};
    return true;
}

bool steal_rule_parse(const char *text, struct steal_rule *rule)
{
    g_auto(GStrv) parts = g_regex_split_simple(
        "^\\s*(bool|int|long|ptr)\\s*([=!]=|[<>]=?)\\s*(-?\\d{1,18})\\s*$", text, 0, 0);

    if (g_strv_length(parts) < 4)
        return false;

    const char *type = parts[1], *relation = parts[2];

    *rule = (struct steal_rule){
        g_ascii_strtoll(parts[3], NULL, 10),
        g_str_equal(type, "bool")  ? 56
        : g_str_equal(type, "int") ? 32
                                   : 0,
        strchr("<!", relation[0]),
        relation[0] != '!' && relation[1] == '=',
        strchr(">!", relation[0]),
    };
    return true;
}

/* A function that ends in a jump to other code returns from there, straight to its callers. */
static bool act_at_returns(struct scheduler_plan *plan, const struct flow *flow,
                           struct action action)
{
    if (!flow_has_jump_out(flow))
        return act_at_exits(plan, flow, action);

    g_autoptr(GArray) calls = find_calls(plan->planning->object, &flow->entry->code.address, 1);

    action.values[0] = (struct place)FRAME_OF_NEXT_CALL;
    for (guint i = 0; i < calls->len; i++) {
        uint64_t address = g_array_index(calls, uint64_t, i);
        const struct flow *caller = flow_at(plan, address);
        const struct step *call = caller ? flow_step_at(caller, address) : NULL;

        if (call && !act_from(plan, caller, flow_next(caller, call), action))
            return false;
    }
    return calls->len;
}

static bool plan_function(struct scheduler_plan *plan, const struct flow *flow,
                          enum custom_role role)
{
    const struct wishes *wishes = plan->planning->wishes;
    const struct place task = arguments[wishes->custom[role].task_argument];
    const struct place group = arguments[wishes->custom[role].group_argument];
    bool waits_for_task = !group.base && wishes->custom[CUSTOM_SYNC].group_argument;

    switch (role) {
    case CUSTOM_STEAL:
        return act_at_entry(plan, flow, (struct action){.kind = STEAL_TRIED}) &&
               act_at_swaps(plan, flow) &&
               act_at_returns(
                   plan, flow,
                   (struct action){{FRAME, VALUE(RAX)}, wishes->stolen_if, .kind = STEAL_RETURNED});
    case CUSTOM_SPAWN:
        return act_at_entry(
            plan, flow,
            (struct action){{FRAME, task, waits_for_task ? task : group}, .kind = TASK_SPAWN});
    case CUSTOM_RUN:
        return act_at_entry(plan, flow, (struct action){{FRAME, task}, .kind = TASK_BEGIN}) &&
               act_at_returns(plan, flow, (struct action){.kind = TASK_END});
    default:
        return act_at_entry(
                   plan, flow,
                   (struct action){{FRAME, group},
                                   .kind = TASK_WAIT,
                                   .wait_for = group.base ? WAIT_FOR_GROUP : WAIT_FOR_CHILDREN}) &&
               act_at_returns(plan, flow, (struct action){.kind = TASK_RESUME});
    }
}

/* The compiler's copy of a function, as "steal.isra.0", may take other arguments. */
static bool is_clone_of(const struct pattern *pattern, const char *name)
{
    g_autofree char *original = g_strndup(name, strcspn(name, "."));
    g_auto(SymbolNames) names = {.mangled = original};

    return strchr(name, '.') && !strstr(name, ".cold") && pattern_matches(pattern, &names);
}

static bool has_swap(const struct flow *flow)
{
    FOR_EACH_STEP(step, flow) {
        struct instruction instruction = step_instruction(step);

        if (instruction_is_compare_and_swap(&instruction))
            return true;
    }
    return false;
}

static bool plan_role(struct scheduler_plan *plan, enum custom_role role)
{
    struct planning *planning = plan->planning;
    const struct pattern *pattern = planning->wishes->custom[role].pattern;
    const GArray *symbols = object_symbols(planning->object, SYMBOLS_ALL);

    for (guint i = 0; pattern_covers(pattern, planning->object) && i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        g_auto(SymbolNames) names = {.mangled = symbol->name};

        if (!symbol->is_function || strstr(symbol->name, ".cold"))
            continue;
        if (is_clone_of(pattern, symbol->name) && !g_str_equal(symbol->name, pattern->glob))
            return note_problem(planning, "%s is a copy that may take other arguments",
                                symbol->name);
        if (!pattern_matches(pattern, &names))
            continue;

        const struct flow *flow = flow_of(plan, symbol_code(planning->object, symbol));

        if (!flow || !plan_function(plan, flow, role))
            return note_problem(planning, "the ways out of %s can't be followed", symbol->name);
        if (role == CUSTOM_STEAL && has_swap(flow))
            planning->measures |= MEASURES_SWAPS;
    }
    return true;
}

static bool plan_steals(struct scheduler_plan *plan)
{
    return plan_role(plan, CUSTOM_STEAL);
}

static bool plan_tasks(struct scheduler_plan *plan)
{
    return plan_role(plan, CUSTOM_SPAWN) && plan_role(plan, CUSTOM_RUN) &&
           plan_role(plan, CUSTOM_SYNC);
}

static void plan_custom(struct planning *planning)
{
    const struct custom_function *custom = planning->wishes->custom;

    plan_scheduler(planning, STEAL_PART(custom[CUSTOM_STEAL].pattern ? plan_steals : NULL, 0),
                   TASK_PART(custom[CUSTOM_RUN].pattern ? plan_tasks : NULL, MEASURES_SPAN));
}

static bool has_named_function(const struct planning *planning)
{
    bool found = false;

    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++) {
        struct pattern *pattern = planning->wishes->custom[role].pattern;

        if (!pattern || !pattern_covers(pattern, planning->object))
            continue;

        const GArray *symbols = object_symbols(planning->object, SYMBOLS_ALL);

        for (guint i = 0; i < symbols->len; i++) {
            const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
            g_auto(SymbolNames) names = {.mangled = symbol->name};

            found |= symbol->is_function && pattern_takes(pattern, planning->object, &names);
        }
    }
    return found;
}

const struct runtime custom_runtime = {
    .id = "custom",
    .title = "the named scheduler",
    .kind = RUNTIME_SCHEDULER,
    .plan = plan_custom,
    .is_hidden_in = has_named_function,
    .scheduler = SCHEDULER_CUSTOM,
};
