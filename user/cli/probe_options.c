/* The options that say what to probe, which profiling and `list` share. */
#include "cli/option_groups.h"

enum {
    OPTION_TASKS = 0x200,
    OPTION_TICK,
    OPTION_TICK_BUDGET,
    OPTION_STOLEN_IF,
    OPTION_CUSTOM, /* and one more for each further role */
};

/* With --tasks, these show in the call trees where the named functions wait for their tasks. */
static const char *const scheduler_calls[] = {
    "tbb::detail::r1::wait", "tbb::detail::r1::execute_and_wait",
    "__kmpc_fork_call",      "__kmpc_barrier",
    "__kmpc_omp_taskwait",   "__kmpc_end_taskgroup",
    "GOMP_parallel",         "GOMP_barrier",
    "GOMP_taskwait",         "GOMP_taskgroup_end",
};

static void check_wishes(struct wishes *wishes, const struct argp_state *state)
{
    const struct custom_function *custom = wishes->custom;
    int named = 0;

    for (enum custom_role role = CUSTOM_SPAWN; role <= CUSTOM_SYNC; role++)
        named += custom[role].pattern != NULL;
    if (named && named != CUSTOM_SYNC - CUSTOM_SPAWN + 1)
        argp_error(state, "--spawn, --run and --sync are needed together");
    if (custom[CUSTOM_SPAWN].group_argument && !custom[CUSTOM_SYNC].group_argument)
        argp_error(state, "--spawn names a group, so --sync must too, as in --sync wait@1");
    if (wishes->tick_budget_ns && !wishes->tick)
        argp_error(state, "--tick-budget needs --tick FUNCTION");
    for (size_t i = 0; wishes->tasks && wishes->functions->len && i < G_N_ELEMENTS(scheduler_calls);
         i++) {
        struct pattern *pattern = pattern_new(scheduler_calls[i]);

        pattern->is_optional = true;
        g_ptr_array_add(wishes->functions, pattern);
    }
    wishes->tasks |= named;
}

static error_t parse_custom_function(unsigned role, const char *argument,
                                     const struct argp_state *state, struct wishes *wishes)
{
    static const char *const forms[CUSTOM_ROLES] = {
        "--steal needs FUNCTION", "--spawn needs FUNCTION[@TASK[,GROUP]]",
        "--run needs FUNCTION[@TASK]", "--sync needs FUNCTION[@GROUP]"};

    if (role >= CUSTOM_ROLES)
        return ARGP_ERR_UNKNOWN;
    if (!custom_function_parse(argument, role, &wishes->custom[role]))
        argp_error(state, "%s, with arguments numbered from 1 to 6, not '%s'", forms[role],
                   argument);
    return 0;
}

static error_t parse_probe_option(int key, char *argument, struct argp_state *state)
{
    struct wishes *wishes = &((struct options *)state->input)->wishes;

    switch (key) {
    case 'f':
    case 'x':
        g_ptr_array_add(key == 'f' ? wishes->functions : wishes->exclusions, pattern_new(argument));
        return 0;
    case OPTION_TICK:
        if (wishes->tick)
            argp_error(state, "--tick takes one function");
        wishes->tick = pattern_new(argument);
        return 0;
    case OPTION_TICK_BUDGET:
        wishes->tick_budget_ns = time_argument("--tick-budget", argument, state);
        return 0;
    case OPTION_TASKS:
        wishes->tasks = true;
        return 0;
    case OPTION_STOLEN_IF:
        if (!steal_rule_parse(argument, &wishes->stolen_if))
            argp_error(state,
                       "--stolen-if needs a type (bool, int, long or ptr), a relation and a "
                       "number, as in 'int>=0', not '%s'",
                       argument);
        return 0;
    case ARGP_KEY_END:
        check_wishes(wishes, state);
        return 0;
    default:
        return parse_custom_function(key - OPTION_CUSTOM, argument, state, wishes);
    }
}

static const struct argp_option list[] = {
    {NULL, 0, NULL, 0, "What to probe, besides GPU calls and steals:", 1},
    {"function", 'f', "[OBJECT:]GLOB", 0, "Time these functions; repeatable", 0},
    {"exclude", 'x', "GLOB", 0, "Leave these out; their time is their callers'", 0},
    {"tick", OPTION_TICK, "FUNCTION", 0, "One call is one tick: a frame, a request", 0},
    {"tick-budget", OPTION_TICK_BUDGET, "TIME", 0, "Count and keep the ticks that take longer", 0},
    {"tasks", OPTION_TASKS, NULL, 0, "Trace every task: work, span and the task graph", 0},
    {NULL, 0, NULL, 0, "For a scheduler of your own (TASK and GROUP are arguments' numbers):", 2},
    {"steal", OPTION_CUSTOM + CUSTOM_STEAL, "FUNCTION", 0, "One call is one attempt to steal", 0},
    {"stolen-if", OPTION_STOLEN_IF, "RULE", 0,
     "Its result if it succeeds: 'ptr!=0' (the default), 'bool==1', 'int>=0' ...", 0},
    {"spawn", OPTION_CUSTOM + CUSTOM_SPAWN, "FUNCTION[@TASK[,GROUP]]", 0, "Queues a task", 0},
    {"run", OPTION_CUSTOM + CUSTOM_RUN, "FUNCTION[@TASK]", 0, "Runs a task", 0},
    {"sync", OPTION_CUSTOM + CUSTOM_SYNC, "FUNCTION[@GROUP]", 0,
     "Waits for a group or one task; without @, for the calling task's children", 0},
    {0},
};

const struct argp probe_options = {.options = list, .parser = parse_probe_option};
