#include <math.h>

#include "cli/option_groups.h"

#define SHORTEST_INTERVAL_NS 10000000

enum {
    OPTION_EXACT = 0x100,
    OPTION_STACKS,
    OPTION_CHILDREN,
    OPTION_PAUSED,
    OPTION_AGENT,
    OPTION_TIMELINE,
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

int64_t time_argument(const char *option, const char *argument, const struct argp_state *state)
{
    int64_t ns = 0;

    if (!parse_duration(argument, &ns))
        argp_error(state, "%s needs a time such as 10, 2.5s, 500ms or 5m, not '%s'", option,
                   argument);
    return ns;
}

static void add_pids(GArray *pids, const char *argument, const struct argp_state *state)
{
    /* pgrep gives a line for each, and pidof puts spaces between them. */
    g_autofree char *list = g_strstrip(g_strdup(argument));
    g_auto(GStrv) words = g_regex_split_simple("\\s*,\\s*|\\s+", *list ? list : ",", 0, 0);

    for (char **word = words; *word; word++) {
        guint64 pid = 0;

        if (!g_ascii_string_to_unsigned(*word, 10, 1, G_MAXINT32, &pid, NULL))
            argp_error(state, "-p needs a process id, or several with commas between, not '%s'",
                       argument);
        g_array_append_vals(pids, &(pid_t){(pid_t)pid}, 1);
    }
}

static error_t parse_shared_option(int key, const char *argument, struct argp_state *state)
{
    struct options *options = state->input;

    if (key == ARGP_KEY_INIT)
        for (int i = 0; options->groups[i].argp; i++)
            state->child_inputs[i] = options;
    if (key != 'p')
        return ARGP_ERR_UNKNOWN;
    add_pids(options->pids, argument, state);
    return 0;
}

static error_t parse_profile_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;

    switch (key) {
    case 'd':
        options->duration_ns = time_argument("-d", argument, state);
        return 0;
    case 'i':
        options->interval_ns = time_argument("-i", argument, state);
        if (options->interval_ns < SHORTEST_INTERVAL_NS)
            argp_error(state, "-i needs at least 10ms");
        return 0;
    case OPTION_CHILDREN:
        options->children = true;
        return 0;
    case OPTION_STACKS:
        options->stacks = true;
        return 0;
    case OPTION_EXACT:
        options->wishes.exact = true;
        return 0;
    case OPTION_AGENT:
        options->wishes.agent = true;
        return 0;
    case OPTION_TIMELINE:
        options->wishes.timeline = true;
        return 0;
    case OPTION_PAUSED:
        options->paused = true;
        return 0;
    case ARGP_KEY_ARG:
        if (!state->quoted)
            argp_error(state, "'%s' is no command of bpfprof's. To profile it, put -- before it",
                       argument);
        options->command = &state->argv[state->next - 1];
        state->next = state->argc;
        return 0;
    case ARGP_KEY_END:
        if (!options->pids->len == !options->command)
            argp_error(state, "give either -p PID or -- COMMAND");
        return 0;
    default:
        return parse_shared_option(key, argument, state);
    }
}

static error_t parse_list_option(int key, char *argument, struct argp_state *state)
{
    if (key == ARGP_KEY_END && ((struct options *)state->input)->pids->len != 1)
        argp_error(state, "give -p PID, with one process");
    return parse_shared_option(key, argument, state);
}

static error_t parse_report_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;

    if (key == ARGP_KEY_NO_ARGS || (key == ARGP_KEY_ARG && options->saved_profile))
        argp_error(state, "give one .json profile");
    if (key != ARGP_KEY_ARG)
        return parse_shared_option(key, argument, state);
    options->saved_profile = argument;
    return 0;
}

static void parse(const struct argp *argp, char *name, int argc, char **argv,
                  struct options *options)
{
    *options = (struct options){
        .groups = argp->children,
        .pids = g_array_new(false, false, sizeof(pid_t)),
        .outputs = g_ptr_array_new(),
        .wishes = {g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free),
                   g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free),
                   .stolen_if = STOLEN_IF_NOT_NULL},
    };
    argv[0] = name;
    argp_err_exit_status = EXIT_USAGE;
    argp_parse(argp, argc, argv, ARGP_IN_ORDER, NULL, options);
}

void options_clear(struct options *options)
{
    g_array_unref(options->pids);
    g_ptr_array_unref(options->outputs);
    g_ptr_array_unref(options->wishes.functions);
    g_ptr_array_unref(options->wishes.exclusions);
    pattern_free(options->wishes.tick);
    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++)
        pattern_free(options->wishes.custom[role].pattern);
}

void options_parse_profile(int argc, char **argv, struct options *options)
{
    static const struct argp_option list[] = {
        {"pid", 'p', "PID", 0, "Attach to this running process; repeatable, or a list with commas",
         0},
        {"children", OPTION_CHILDREN, NULL, 0,
         "With -p, also their descendants, present and future. A command's are always followed", 0},
        {"duration", 'd', "TIME", 0, "Stop after 10, 2.5s, 500ms or 5m", 0},
        {"interval", 'i', "TIME", 0, "Print recent figures, and rewrite the outputs, this often",
         0},
        {"paused", OPTION_PAUSED, NULL, 0, "Start paused. SIGUSR2 resumes, and SIGUSR1 pauses", 0},
        {"stacks", OPTION_STACKS, NULL, 0, "Record which code made each launch, transfer and wait",
         0},
        {"timeline", OPTION_TIMELINE, NULL, 0, "Keep the newest single events", 0},
        {"agent", OPTION_AGENT, NULL, 0,
         "Load a helper library into the target: device times on any vendor, and no traps on GPU "
         "calls",
         0},
        {"exact", OPTION_EXACT, NULL, 0, "Never throttle a probe that is hot and short", 0},
        {0},
    };
    static const struct argp_child groups[] = {
        {.argp = &probe_options}, {.argp = &output_options}, {0}};
    static const struct argp argp = {
        .options = list,
        .parser = parse_profile_option,
        .args_doc = "-p PID\n-- COMMAND [ARG...]\nlist -p PID\nreport PROFILE\ndiff OLD NEW\nmerge "
                    "PROFILE...\ndoctor",
        .doc = "Show where a process spends its time in HIP, OpenCL, task schedulers and any "
               "function, with no restart.\v"
               "Examples:\n"
               "  sudo bpfprof -p 1234                 until Ctrl-C, or until it exits\n"
               "  sudo bpfprof -p 1234 -d 10 -o a.html for ten seconds, and save a page\n"
               "  sudo bpfprof -p 1234 -f 'app:*' -i 1 its own functions, every second\n"
               "  sudo bpfprof -p 1234 --tasks         why it does not scale\n"
               "  sudo bpfprof -o a.json -- ./app      a whole run\n"
               "  bpfprof report a.json --view tree    look at a saved profile",
        .children = groups,
    };

    parse(&argp, "bpfprof", argc, argv, options);
}

void options_parse_list(int argc, char **argv, struct options *options)
{
    static const struct argp_option list[] = {{"pid", 'p', "PID", 0, "The running process", 0},
                                              {0}};
    static const struct argp_child groups[] = {{.argp = &probe_options}, {0}};
    static const struct argp argp = {
        .options = list,
        .parser = parse_list_option,
        .doc = "Show what would be probed, and what would be skipped and why. Nothing is probed.",
        .children = groups,
    };

    parse(&argp, "bpfprof list", argc, argv, options);
}

void options_parse_report(int argc, char **argv, struct options *options)
{
    static const struct argp_child groups[] = {{.argp = &output_options}, {0}};
    static const struct argp argp = {
        .parser = parse_report_option,
        .args_doc = "PROFILE",
        .doc = "Print a saved .json profile, or convert it with -o. Needs no root.",
        .children = groups,
    };

    parse(&argp, "bpfprof report", argc, argv, options);
}
