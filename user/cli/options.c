#include "cli/options.h"

#include <argp.h>
#include <math.h>

#include "report/files.h"

enum {
    OPTION_EXACT = 0x100,
    OPTION_STACKS,
    OPTION_TASKS,
    OPTION_STOLEN_IF,
    OPTION_CUSTOM, /* and one more for each further role */
};

bool parse_duration(const char *text, int64_t *ns)
{
    static const struct {
        const char *name;
        double ns;
    } units[] = {{"", 1e9},   {"us", 1e3},   {"ms", 1e6},  {"s", 1e9},
                 {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}};
    char *unit;
    double number = g_ascii_strtod(text, &unit);

    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        double value = number * units[i].ns;

        if (g_str_equal(unit, units[i].name) && value >= 1 && value < 0x1p62) {
            *ns = llround(value);
            return true;
        }
    }
    return false;
}

static const char output_help[] =
    "Save as .json, .perf, .html or .dot; repeatable. In the name, %p is "
    "the pid, %h the host and %r the MPI or Slurm rank";

static error_t parse_output_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    g_autoptr(GError) error = NULL;

    if (key != 'o')
        return ARGP_ERR_UNKNOWN;
    if (!output_has_known_ending(argument, &error))
        argp_error(state, "%s", error->message);
    /* Named twice, a .perf file would count one run as two. */
    if (!g_ptr_array_find_with_equal_func(options->outputs, argument, g_str_equal, NULL))
        g_ptr_array_add(options->outputs, argument);
    return 0;
}

static void check_custom_scheduler(struct wishes *wishes, const struct argp_state *state)
{
    const struct custom_function *custom = wishes->custom;
    int named = 0;

    for (enum custom_role role = CUSTOM_SPAWN; role <= CUSTOM_SYNC; role++)
        named += custom[role].pattern != NULL;
    if (named && named != CUSTOM_SYNC - CUSTOM_SPAWN + 1)
        argp_error(state, "--spawn, --run and --sync are needed together");
    if (custom[CUSTOM_SPAWN].group_argument && !custom[CUSTOM_SYNC].group_argument)
        argp_error(state, "--spawn names a group, so --sync must too, as in --sync wait@1");
    wishes->tasks |= named;
}

static error_t parse_scheduler_option(int key, char *argument, struct argp_state *state)
{
    static const char *const forms[CUSTOM_ROLES] = {
        "--steal needs FUNCTION", "--spawn needs FUNCTION[@TASK[,GROUP]]",
        "--run needs FUNCTION[@TASK]", "--sync needs FUNCTION[@GROUP]"};
    struct wishes *wishes = &((struct options *)state->input)->wishes;
    unsigned role = key - OPTION_CUSTOM;

    if (key == OPTION_TASKS) {
        wishes->tasks = true;
    } else if (key == OPTION_STOLEN_IF) {
        if (!steal_rule_parse(argument, &wishes->stolen_if))
            argp_error(state,
                       "--stolen-if needs a type (bool, int, long or ptr), a relation and a "
                       "number, as in 'int>=0', not '%s'",
                       argument);
    } else if (role >= CUSTOM_ROLES) {
        return parse_output_option(key, argument, state);
    } else if (!custom_function_parse(argument, role, &wishes->custom[role])) {
        argp_error(state, "%s, with arguments numbered from 1 to 6, not '%s'", forms[role],
                   argument);
    }
    return 0;
}

static error_t parse_profile_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;
    guint64 pid = 0;

    switch (key) {
    case 'p':
        if (options->pid)
            argp_error(state, "-p takes one process");
        if (!g_ascii_string_to_unsigned(argument, 10, 1, G_MAXINT32, &pid, NULL))
            argp_error(state, "-p needs a process id, not '%s'", argument);
        options->pid = (pid_t)pid;
        return 0;
    case 'd':
        if (!parse_duration(argument, &options->duration_ns))
            argp_error(state, "-d needs a time such as 10, 2.5s, 500ms or 5m, not '%s'", argument);
        return 0;
    case OPTION_STACKS:
        options->stacks = true;
        return 0;
    case OPTION_EXACT:
        return 0;
    case ARGP_KEY_ARG:
        if (!state->quoted)
            argp_error(state, "'%s' is no command of bpfprof's. To profile it, put -- before it",
                       argument);
        options->command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        if (!options->pid == !options->command)
            argp_error(state, "give either -p PID or -- COMMAND");
        check_custom_scheduler(&options->wishes, state);
        return 0;
    default:
        return parse_scheduler_option(key, argument, state);
    }
}

static error_t parse_report_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;

    if (key == ARGP_KEY_NO_ARGS || (key == ARGP_KEY_ARG && options->saved_profile))
        argp_error(state, "give one .json profile");
    if (key != ARGP_KEY_ARG)
        return parse_output_option(key, argument, state);
    options->saved_profile = argument;
    return 0;
}

static void parse(const struct argp *argp, int argc, char **argv, struct options *options)
{
    *options =
        (struct options){.outputs = g_ptr_array_new(), .wishes.stolen_if = STOLEN_IF_NOT_NULL};
    argp_err_exit_status = EXIT_USAGE;
    argp_parse(argp, argc, argv, ARGP_IN_ORDER, NULL, options);
}

void options_clear(struct options *options)
{
    g_ptr_array_unref(options->outputs);
    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++)
        pattern_free(options->wishes.custom[role].pattern);
}

void options_parse_profile(int argc, char **argv, struct options *options)
{
    static const struct argp_option list[] = {
        {"pid", 'p', "PID", 0, "Attach to this running process", 0},
        {"duration", 'd', "TIME", 0, "Stop after 10, 2.5s, 500ms or 5m", 0},
        {"output", 'o', "FILE", 0, output_help, 0},
        {"stacks", OPTION_STACKS, NULL, 0, "Record which code made each launch, transfer and wait",
         0},
        {"exact", OPTION_EXACT, NULL, 0, "Time every call, whatever it costs (the default)", 0},
        {"tasks", OPTION_TASKS, NULL, 0, "Trace every task: work, span and the task graph", 0},
        {NULL, 0, NULL, 0,
         "For a scheduler of your own (TASK and GROUP are arguments' numbers):", 1},
        {"steal", OPTION_CUSTOM + CUSTOM_STEAL, "FUNCTION", 0, "One call is one attempt to steal",
         0},
        {"stolen-if", OPTION_STOLEN_IF, "RULE", 0,
         "Its result if it succeeds: 'ptr!=0' (the default), 'bool==1', 'int>=0' ...", 0},
        {"spawn", OPTION_CUSTOM + CUSTOM_SPAWN, "FUNCTION[@TASK[,GROUP]]", 0, "Queues a task", 0},
        {"run", OPTION_CUSTOM + CUSTOM_RUN, "FUNCTION[@TASK]", 0, "Runs a task", 0},
        {"sync", OPTION_CUSTOM + CUSTOM_SYNC, "FUNCTION[@GROUP]", 0,
         "Waits for a group or one task; without @, for the calling task's children", 0},
        {0},
    };
    static const struct argp argp = {
        .options = list,
        .parser = parse_profile_option,
        .args_doc = "-p PID\n-- COMMAND [ARG...]\nreport PROFILE",
        .doc = "Show where a process spends its time in HIP, OpenCL and task schedulers, with "
               "no restart.\v"
               "Examples:\n"
               "  sudo bpfprof -p 1234                 until Ctrl-C, or until it exits\n"
               "  sudo bpfprof -p 1234 -d 10 -o a.html for ten seconds, and save a page\n"
               "  sudo bpfprof -o a.json -- ./app      a whole run\n"
               "  sudo bpfprof -p 1234 --tasks         and why it does not scale\n"
               "  bpfprof report a.json -o a.perf      convert a saved profile",
    };

    argv[0] = "bpfprof";
    parse(&argp, argc, argv, options);
}

void options_parse_report(int argc, char **argv, struct options *options)
{
    static const struct argp_option list[] = {{"output", 'o', "FILE", 0, output_help, 0}, {0}};
    static const struct argp argp = {
        .options = list,
        .parser = parse_report_option,
        .args_doc = "PROFILE",
        .doc = "Print a saved .json profile, or convert it with -o. Needs no root.",
    };

    argv[0] = "bpfprof report";
    parse(&argp, argc, argv, options);
}
