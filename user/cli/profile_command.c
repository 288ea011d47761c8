/* bpfprof -p PID, and bpfprof -- COMMAND */
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/outputs.h"
#include "cli/readiness.h"
#include "cli/terminal.h"
#include "cli/watch.h"
#include "collect/collect.h"
#include "report/recent.h"

#define CLEAR_SCREEN "\033[H\033[J"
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

struct run {
    struct watch watch;
    const struct options *options;
    const struct stacks *stacks;
    const GPtrArray *paths;
    struct profile *last_shown;
};

static struct profile *profile_so_far(const struct run *run, GError **error)
{
    struct profile *profile = collect_profile(run->watch.discovery, run->stacks, error);

    if (profile)
        profile->rank = job_rank();
    if (profile && run->watch.trouble)
        profile_add_finding(profile, "not_probed", "warning", 1, "Not probed: %s.",
                            run->watch.trouble->message);
    return profile;
}

static void show_recent(void *context)
{
    struct run *run = context;
    struct profile *profile = profile_so_far(run, NULL);
    /* A command shares the terminal, and what it prints is not to be wiped. */
    g_autoptr(GString) text =
        g_string_new(isatty(STDOUT_FILENO) && !run->watch.child ? CLEAR_SCREEN : "");

    if (!profile)
        return;
    recent_render(profile, run->last_shown, &run->options->view, text);
    print_text(text);
    outputs_refresh(run->paths, profile);
    profile_free(run->last_shown);
    run->last_shown = profile;
}

static bool report(const struct run *run, GError **error)
{
    struct profile *profile = profile_so_far(run, error);

    if (!profile)
        return false;

    bool printed = print_summary(profile, &run->options->view);
    bool written = outputs_write(run->paths, profile);

    profile_free(profile);
    return printed && written;
}

static bool profile_process(struct process *process, struct child *child,
                            const struct options *options, GError **error)
{
    g_autoptr(GPtrArray) paths =
        outputs_prepare(options->outputs, process->pid, g_get_host_name(), error);

    if (!paths)
        return false;

    g_autoptr(Stacks) stacks = stacks_new(process);
    const struct tracer_options tracing = {.started = child,

                                           .take_stack = options->stacks ? stacks_add : NULL,
                                           .stack_context = stacks};
    struct discovery *discovery = discovery_new(process, &options->wishes, &tracing, error);
    struct run run = {{discovery, child, options->duration_ns, options->interval_ns, show_recent,
                       &run, .starts_paused = options->paused},
                      options,
                      stacks,
                      paths,
                      NULL};

    if (!discovery)
        return false;

    /* Results first: on older kernels the probes take a long time to remove. */
    bool done = watch_run(&run.watch, error) && report(&run, error) &&
                /* A command may exec, or load a library, at any time. */
                discovery_check_wishes(discovery, error);
    guint slow_probes = groups_slow_probes(discovery->tracer->groups);

    if (slow_probes > SLOW_DETACH_PROBES)
        say("removing %u probes, which this kernel does one by one", slow_probes);
    discovery_free(discovery);
    profile_free(run.last_shown);
    g_clear_error(&run.watch.trouble);
    return done;
}

int profile_command(int argc, char **argv)
{
    g_auto(Options) options;
    struct child child;

    options_parse_profile(argc, argv, &options);

    g_autoptr(GError) error = NULL;

    if (!readiness_require(&error))
        return say_error(error);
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
