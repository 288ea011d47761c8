/* bpfprof diff */
#include <math.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/option_groups.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "report/comparison.h"
#include "report/files.h"
#include "target/caller.h"

enum {
    OPTION_FAIL_OVER = 0x100,
    OPTION_TOP,
};

struct request {
    struct comparison comparison;
    const char *page;
};

static double percent_argument(const char *argument, const struct argp_state *state)
{
    char *end;
    double percent = g_ascii_strtod(argument, &end);

    if (end == argument || (*end && !g_str_equal(end, "%")) || !isfinite(percent) || percent < 0)
        argp_error(state, "--fail-over needs a percentage such as 5 or 2.5%%, not '%s'", argument);
    return percent;
}

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    struct request *request = state->input;
    struct comparison *comparison = &request->comparison;

    switch (key) {
    case 'o':
        if (request->page || format_of(argument) != &html_format)
            argp_error(state, "-o takes one .html file. The text goes to stdout");
        request->page = argument;
        return 0;
    case OPTION_FAIL_OVER:
        comparison->limit_percent = percent_argument(argument, state);
        return 0;
    case OPTION_TOP:
        comparison->rows = rows_argument(argument, state);
        return 0;
    case ARGP_KEY_ARG:
        *(state->arg_num ? &comparison->new_name : &comparison->old_name) = argument;
        return 0;
    case ARGP_KEY_END:
        if (state->arg_num != 2 || (format_of(comparison->old_name) == &perf_format) !=
                                       (format_of(comparison->new_name) == &perf_format))
            argp_error(state, "give two .json profiles, or two .perf files");
        return 0;
    default:
        return ARGP_ERR_UNKNOWN;
    }
}

static bool show(const struct request *request, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);

    comparison_render_text(&request->comparison, text);
    if (!print_text(text))
        return false;
    if (!request->page)
        return true;
    comparison_render_html(&request->comparison, g_string_truncate(text, 0));
    caller_begin_file_access();

    bool written = output_write_text(request->page, text, error);

    caller_end_file_access();
    if (written)
        say("wrote %s", request->page);
    return written;
}

/* A gate that compared nothing must not pass for one that found nothing wrong. */
static bool passes(const struct comparison *comparison)
{
    guint failures = comparison_failures(comparison), compared = 0;

    if (comparison->limit_percent < 0)
        return true;
    FOR_EACH_ROW(change, change, comparison->changes)
        compared += change->verdict != VERDICT_UNKNOWN;
    if (failures)
        say("%u of %u times grew by over %g%%", failures, compared, comparison->limit_percent);
    if (!compared)
        say("the two files have no time in common to compare");
    return compared && !failures;
}

int diff_command(int argc, char **argv)
{
    static const struct argp_option options[] = {
        {"fail-over", OPTION_FAIL_OVER, "PCT", 0,
         "Exit with 1 if a time grew by more than this. Times under 1% of the old run's are spared",
         0},
        {"output", 'o', "FILE", 0, "Also save the comparison as .html", 0},
        {"top", OPTION_TOP, "ROWS", 0, "Print this many rows of each table", 0},
        {0},
    };
    static const struct argp argp = {
        options, parse_option, "OLD NEW",
        .doc = "Show what got slower or faster between two .json profiles, or two .perf files."};
    struct request request = {.comparison.limit_percent = NOT_MEASURED};

    argv[0] = "bpfprof diff";
    argp_parse(&argp, argc, argv, 0, NULL, &request);

    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) old = timings_read(request.comparison.old_name, &error);
    g_autoptr(GPtrArray) new = old ? timings_read(request.comparison.new_name, &error) : NULL;

    if (!new)
        return say_error(error);
    if (format_of(request.comparison.old_name) == &perf_format)
        perf_spell_alike(old, new);

    g_autoptr(GPtrArray) changes = diff_timings(old, new);

    request.comparison.changes = changes;
    if (!show(&request, &error))
        return error ? say_error(error) : EXIT_FAILURE;
    return passes(&request.comparison) ? EXIT_SUCCESS : EXIT_FAILURE;
}
