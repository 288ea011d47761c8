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
    g_autoptr(Profile) profile = profile_read(options.saved_profile, &error);

    if (!profile)
        return say_error(error);
    return outputs_convert(options.outputs, profile, &options.view) ? EXIT_SUCCESS : EXIT_FAILURE;
}
