/* bpfprof -p PID, and bpfprof -- COMMAND */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/terminal.h"
#include "cli/watch.h"
#include "collect/collect.h"

#define SLOW_DETACH_PROBES 20

/* After the fork, so that a command inherits none of this. */
static void prepare_self(void)
{
    struct rlimit files;

    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    /* Each library takes a descriptor, and each perf event two. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

static bool report(const struct watch *watch, const struct stacks *stacks, const GPtrArray *paths,
                   GError **error)
{
    struct profile *profile =
        collect_profile(watch->discovery, stacks, watch->start_ns, watch->end_ns, error);

    if (!profile)
        return false;
    if (watch->trouble)
        profile_add_finding(profile, "not_probed", "warning", 1, "Not probed: %s.",
                            watch->trouble->message);

    bool printed = print_summary(profile);
    bool written = outputs_write(paths, profile);

    profile_free(profile);
    return printed && written;
}

static bool profile_process(struct process *process, struct child *child,
                            const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) paths =
        outputs_prepare(options->outputs, process->pid, g_get_host_name(), error);
    struct watch watch = {.child = child, .duration_ns = options->duration_ns};

    if (!paths)
        return false;

    g_autoptr(Stacks) stacks = stacks_new(process);
    struct tracer_options tracing = {.started = child,
                                     .take_stack = options->stacks ? stacks_add : NULL,
                                     .stack_context = stacks};

    watch.discovery = discovery_new(process, &options->wishes, tracing, error);
    if (!watch.discovery)
        return false;

    /* Results first: on older kernels the probes take a long time to remove. */
    bool done = watch_run(&watch, error) && report(&watch, stacks, paths, error) &&
                /* A command may exec, or load a library, at any time. */
                discovery_check_wishes(watch.discovery, error);
    guint slow_probes = watch.discovery->tracer->links.single->len;

    if (slow_probes > SLOW_DETACH_PROBES)
        say("removing %u probes, which this kernel does one by one", slow_probes);
    discovery_free(watch.discovery);
    g_clear_error(&watch.trouble);
    return done;
}

int profile_command(int argc, char **argv)
{
    g_auto(Options) options;
    struct child child;

    options_parse_profile(argc, argv, &options);

    g_autoptr(GError) error = NULL;

    if (geteuid() != 0) {
        say("loading probes needs root. Run the same command with sudo");
        return EXIT_FAILURE;
    }
    if (options.command && !child_fork(&child, options.command, &error))
        return say_error(error);
    prepare_self();

    struct process *process = process_open(options.command ? child.pid : options.pid, &error);
    bool done =
        process && profile_process(process, options.command ? &child : NULL, &options, &error);
    int status = 0;

    process_free(process);
    if (error)
        say_error(error);
    if (options.command) {
        watch_unblock_signals();
        status = child_wait(&child);
    }
    return status ?: done ? EXIT_SUCCESS : EXIT_FAILURE;
}
