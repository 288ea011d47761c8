/* bpfprof merge */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/option_groups.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "profile/merge.h"
#include "report/files.h"

static error_t parse_option(int key, char *argument G_GNUC_UNUSED, struct argp_state *state)
{
    if (key == ARGP_KEY_INIT)
        state->child_inputs[0] = state->input;
    if (key == ARGP_KEY_NO_ARGS)
        argp_error(state, "give the .json profiles to merge");
    return ARGP_ERR_UNKNOWN;
}

static bool add_file(struct merge *merge, const char *path, GError **error)
{
    struct profile *profile = profile_read(path, error);

    if (profile && merge_add(merge, profile, error))
        return true;
    if (profile)
        g_prefix_error(error, "can't merge %s: ", path);
    return false;
}

int merge_command(int argc, char **argv)
{
    static const struct argp_child groups[] = {{.argp = &output_options}, {0}};
    static const struct argp argp = {
        .parser = parse_option,
        .args_doc = "PROFILE...",
        .doc = "Make one profile from those of many processes, ranks or hosts. Without -o, print "
               "its summary.\v"
               "Example:\n"
               "  mpirun -n 4 bpfprof -o run.%r.json -- ./app\n"
               "  bpfprof merge run.*.json -o all.json -o all.html",
        .children = groups,
    };
    g_autoptr(GPtrArray) outputs = g_ptr_array_new();
    struct options options = {.outputs = outputs};
    int next;

    argv[0] = "bpfprof merge";
    argp_parse(&argp, argc, argv, 0, &next, &options);

    g_autoptr(GError) error = NULL;
    struct merge *merge = merge_new();

    while (next < argc && add_file(merge, argv[next], &error))
        next++;

    g_autoptr(Profile) profile = merge_finish(merge);

    if (error)
        return say_error(error);
    return outputs_convert(outputs, profile, &options.view) ? EXIT_SUCCESS : EXIT_FAILURE;
}
