/* bpfprof -p PID, and bpfprof -- COMMAND */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/readiness.h"
#include "cli/terminal.h"
#include "cli/watch.h"
#include "report/recent.h"

#define CLEAR_SCREEN "\033[H\033[J"

/* Else a file of bpfprof's would take a closed stream's place. A command still finds it closed. */
static void fill_closed_streams(void)
{
    int filler;

    do
        filler = open("/dev/null", O_RDWR | O_CLOEXEC);
    while (filler >= 0 && filler <= STDERR_FILENO);
    close(filler);
}

/* After the fork, so that a command inherits none of this. */
static void prepare_self(void)
{
    struct rlimit files;

    watch_block_signals();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* Each library takes a descriptor, and each perf event two. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }

    /* A hostile unwind table makes libdw take gigabytes. If memory runs out, bpfprof goes first. */
    int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

    dprintf(score, "1000");
    close(score);
}

struct run {
    struct family *family;
    const GPtrArray *paths;
    struct profile *last_shown;
};

static void show_recent(void *context)
{
    struct run *run = context;
    struct profile *profile = family_profile(run->family, NULL);
    /* A command shares the terminal, and what it prints is not to be wiped. */
    g_autoptr(GString) text =
        g_string_new(isatty(STDOUT_FILENO) && !run->family->command ? CLEAR_SCREEN : "");

    if (!profile)
        return;
    recent_render(profile, run->last_shown, &run->family->options->view, text);
    print_text(text);
    outputs_refresh(run->paths, profile);
    profile_free(run->last_shown);
    run->last_shown = profile;
}

static bool report(const struct run *run, GError **error)
{
    g_autoptr(Profile) profile = family_profile(run->family, error);

    if (!profile)
        return false;

    bool printed = print_summary(profile, &run->family->options->view);
    bool written = outputs_write(run->paths, profile);

    return printed && written;
}

static bool profile_family(const struct options *options, struct child *command, GError **error)
{
    struct family *family = family_new(options, command, error);

    if (!family)
        return false;

    g_autoptr(GPtrArray) paths = outputs_prepare(
        options->outputs, family_head(family)->process->pid, g_get_host_name(), error);
    struct run run = {family, paths, NULL};
    /* Results first: on older kernels the probes take a long time to remove. */
    bool done = paths && watch_run(&(struct watch){run.family, show_recent, &run}, error) &&
                report(&run, error) &&
                /* A command may exec, or load a library, at any time. */
                discovery_check_wishes(family_head(run.family)->discovery, error);

    family_free(run.family);
    profile_free(run.last_shown);
    return done;
}

int profile_command(int argc, char **argv)
{
    g_auto(Options) options;
    struct child child;

    fill_closed_streams();
    options_parse_profile(argc, argv, &options);

    g_autoptr(GError) error = NULL;

    if (!readiness_require(&error))
        return say_error(error);
    if (options.command && !child_fork(&child, options.command, &error))
        return say_error(error);
    prepare_self();

    bool done = profile_family(&options, options.command ? &child : NULL, &error);
    int status = 0;

    if (error)
        say_error(error);
    if (options.command) {
        watch_unblock_signals();
        status = child_wait(&child);
    }
    return status ?: done ? EXIT_SUCCESS : EXIT_FAILURE;
}
