/* The options that say what to print and to save. */
#include "cli/option_groups.h"
#include "cli/outputs.h"
#include "report/files.h"

enum {
    OPTION_VIEW = 0x300,
    OPTION_SORT,
    OPTION_TOP,
    OPTION_THREAD,
};

/* Returns the word's place in the list, from 1. */
static int choice_argument(const char *option, const char *choices, const char *argument,
                           const struct argp_state *state)
{
    g_auto(GStrv) words = g_strsplit(choices, ", ", -1);

    for (int i = 0; words[i]; i++)
        if (g_str_equal(words[i], argument))
            return i + 1;
    argp_error(state, "%s needs one of %s; not '%s'", option, choices, argument);
    return 0;
}

guint rows_argument(const char *argument, const struct argp_state *state)
{
    guint64 rows = 0;

    if (!g_ascii_string_to_unsigned(argument, 10, 1, G_MAXINT32, &rows, NULL))
        argp_error(state, "--top needs a number of rows, not '%s'", argument);
    return (guint)rows;
}

#define VIEWS "flat, callers, tree"
#define ORDERS "own, self, wait, total, calls, name"

static error_t parse_output_option(int key, char *argument, struct argp_state *state)
{
    struct options *options = state->input;

    switch (key) {
    case 'o':
        outputs_add(options->outputs, argument, state);
        options->wishes.timeline |= format_of(argument) == &trace_format;
        return 0;
    case OPTION_VIEW:
        options->view.view = choice_argument("--view", VIEWS, argument, state);
        return 0;
    case OPTION_SORT:
        options->view.order = choice_argument("--sort", ORDERS, argument, state);
        return 0;
    case OPTION_TOP:
        options->view.rows = rows_argument(argument, state);
        return 0;
    case OPTION_THREAD:
        options->view.thread = argument;
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static const struct argp_option list[] = {
    {NULL, 0, NULL, 0, "What to print and save:", 3},
    {"output", 'o', "FILE", 0,
     "Save as .json, .html, .perf, .csv, .folded, .callgrind, .trace.json, .dot or .prom; "
     "repeatable. In the name, %p is the pid, %h the host and "
     "%r the MPI or Slurm rank",
     0},
    {"view", OPTION_VIEW, "VIEW", 0, "Print only the calls: " VIEWS, 0},
    {"sort", OPTION_SORT, "KEY", 0, "Sort calls by " ORDERS "; own is self and wait", 0},
    {"top", OPTION_TOP, "ROWS", 0, "Print this many rows of each table", 0},
    {"thread", OPTION_THREAD, "TID|GLOB", 0, "Print the calls of these threads alone", 0},
    {0},
};

const struct argp output_options = {.options = list, .parser = parse_output_option};
