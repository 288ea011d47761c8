#include <argp.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "target/caller.h"
#include "version.h"

static const struct {
    const char *name;
    int (*run)(int argc, char **argv);
} commands[] = {
    {"list", list_command},   {"report", report_command}, {"diff", diff_command},
    {"merge", merge_command}, {"doctor", doctor_command},
};

int main(int argc, char **argv)
{
    argp_program_version = "bpfprof " VERSION;
    argp_err_exit_status = EXIT_USAGE;
    caller_identify();
    for (size_t i = 0; argc > 1 && i < sizeof(commands) / sizeof(*commands); i++)
        if (strcmp(argv[1], commands[i].name) == 0)
            return commands[i].run(argc - 1, argv + 1);
    return profile_command(argc, argv);
}
