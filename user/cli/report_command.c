/* bpfprof report */
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "report/files.h"

int report_command(int argc, char **argv)
{
    g_auto(Options) options;

    options_parse_report(argc, argv, &options);

    g_autoptr(GError) error = NULL;
    struct profile *profile = profile_read(options.saved_profile, &error);

    if (!profile)
        return say_error(error);

    g_autoptr(GPtrArray) paths =
        outputs_prepare(options.outputs, profile->pid, profile->host, &error);
    bool done = paths && (paths->len ? outputs_write(paths, profile)
                                     : print_summary(profile, &options.view));

    profile_free(profile);
    if (error)
        return say_error(error);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
