#include "cli/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "collect/collect.h"
#include "fail.h"
#include "monotonic.h"
#include "probe/counting.h"
#include "report/units.h"

#define STATUS_INTERVAL_NS (NS_PER_SECOND / 4)
#define NEVER UINT64_MAX

static sigset_t watched_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    return signals;
}

void watch_unblock_signals(void)
{
    sigset_t signals = watched_signals();

    /* A late pause or resume must not end bpfprof. */
    sigdelset(&signals, SIGUSR1);
    sigdelset(&signals, SIGUSR2);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

static void tell_of_sightings(struct watch *watch)
{
    const GArray *sightings = watch->discovery->sightings;

    for (; watch->sightings_told < sightings->len; watch->sightings_told++) {
        const struct sighting *sighting =
            &g_array_index(sightings, struct sighting, watch->sightings_told);
        const char *title = sighting->runtime->title, *path = sighting->object->path;

        if (!sighting->probed)
            say("can't probe %s in %s: %s", title, path,
                sighting->problems->len ? (const char *)sighting->problems->pdata[0] : "no code");
        else if (sighting->runtime->kind < RUNTIME_SUPPORT)
            say("found %s in %s", title, path);
    }
}

static void begin_counting(struct watch *watch)
{
    const struct process *process = watch->discovery->process;
    g_autofree char *duration = format_time(watch->duration_ns);

    if (!discovery_has_work(watch->discovery) && !watch->discovery->wishes->functions->len)
        say("the process has not loaded HIP, OpenCL or a task scheduler yet; watching until it "
            "does");
    watch->counting = true;
    watch->start_ns = counting_start(watch->discovery->tracer, watch->starts_paused);
    say("profiling %s (pid %d)%s%s%s; Ctrl-C ends it", process->name, process->pid,
        watch->duration_ns ? " for " : "", watch->duration_ns ? duration : "",
        watch->starts_paused ? ", paused until SIGUSR2" : "");
}

static void probe_new_code(struct watch *watch)
{
    struct discovery *discovery = watch->discovery;
    struct mapping_event news;
    bool has_news = tracer_take_news(discovery->tracer, &news);

    discovery_add_return_sites(discovery);
    if (!has_news)
        return;
    watch->holding |= news.held;
    discovery_update(discovery, news.image, !news.held, watch->trouble ? NULL : &watch->trouble);
    tell_of_sightings(watch);
    /* A command is ready once its loader, if it has one, has mapped its libraries. */
    if (!watch->counting && (news.by_loader || !discovery_has(discovery, RUNTIME_LOADER)))
        begin_counting(watch);
}

/* The stop may take effect after its news has come, and SIGCONT must not overtake it. */
static void release_hold(struct watch *watch)
{
    if (watch->child && watch->holding && child_has_stopped(watch->child)) {
        watch->holding = false;
        kill(watch->child->pid, SIGCONT);
    }
}

static void set_paused(struct watch *watch, bool paused)
{
    if (!watch->counting)
        watch->starts_paused = paused;
    else if (paused)
        counting_pause(watch->discovery->tracer);
    else
        counting_resume(watch->discovery->tracer);
    say(paused ? "paused" : "resumed");
}

/* Returns whether the signal ends the run. */
static bool take_signal(struct watch *watch, int signals)
{
    struct signalfd_siginfo signal;

    if (read(signals, &signal, sizeof(signal)) != sizeof(signal) || signal.ssi_signo == SIGCHLD)
        return false;
    if (signal.ssi_signo == SIGUSR1 || signal.ssi_signo == SIGUSR2) {
        set_paused(watch, signal.ssi_signo == SIGUSR1);
        return false;
    }
    /* What the terminal sent, the command got too. */
    if (watch->child && signal.ssi_code != SI_KERNEL)
        kill(watch->child->pid, (int)signal.ssi_signo);
    return true;
}

static void show_status(const struct watch *watch)
{
    struct thread_totals sum = collect_progress(watch->discovery->tracer);
    g_autofree char *elapsed = format_time((int64_t)(now_ns() - watch->start_ns));
    g_autofree char *calls = format_count_of((int64_t)sum.calls, "call", "calls");
    g_autofree char *launches = format_count_of((int64_t)sum.launches, "launch", "launches");
    g_autofree char *steals = format_count_of((int64_t)sum.steals, "steal", "steals");
    g_autofree char *text =
        discovery_has_work(watch->discovery)
            ? g_strdup_printf("[%s] %s, %s, %s%s", elapsed, calls, launches, steals,
                              counting_is_paused(watch->discovery->tracer) ? "; paused" : "")
            : g_strdup_printf("[%s] waiting for HIP, OpenCL or a task scheduler", elapsed);

    status_line_show(text);
}

/* Returns when the next is due. One that comes late does not make the next come early. */
static uint64_t keep_interval(const struct watch *watch, uint64_t due_ns)
{
    if (!watch->interval_ns || !watch->counting)
        return NEVER;
    if (due_ns != NEVER && now_ns() >= due_ns) {
        counting_take_reading(watch->discovery->tracer);
        watch->at_interval(watch->context);
    }

    uint64_t now = now_ns();

    return due_ns != NEVER && now < due_ns
               ? due_ns
               : now + watch->interval_ns - (now - watch->start_ns) % watch->interval_ns;
}

static void follow(struct watch *watch, int signals)
{
    struct pollfd waits[] = {
        {.fd = watch->discovery->process->pidfd, .events = POLLIN},
        {.fd = signals, .events = POLLIN},
        {.fd = tracer_news_fd(watch->discovery->tracer), .events = POLLIN},
        {.fd = tracer_stacks_fd(watch->discovery->tracer), .events = POLLIN},
    };
    uint64_t next_status = isatty(STDERR_FILENO) ? now_ns() + STATUS_INTERVAL_NS : NEVER;
    uint64_t next_interval = NEVER;

    while (!waits[0].revents && !(waits[1].revents && take_signal(watch, signals))) {
        probe_new_code(watch);
        release_hold(watch);
        tracer_take_stacks(watch->discovery->tracer);

        uint64_t now = now_ns();
        uint64_t deadline =
            watch->duration_ns && watch->counting ? watch->start_ns + watch->duration_ns : NEVER;

        if (now >= deadline)
            return;
        if (now >= next_status) {
            next_status = now + STATUS_INTERVAL_NS;
            if (watch->counting && status_line_is_possible())
                show_status(watch);
        }

        next_interval = keep_interval(watch, next_interval);
        now = now_ns();

        uint64_t wake = MAX(MIN(MIN(deadline, next_status), next_interval), now);
        struct timespec timeout = {(time_t)((wake - now) / NS_PER_SECOND),
                                   (long)((wake - now) % NS_PER_SECOND)};

        ppoll(waits, G_N_ELEMENTS(waits), wake == NEVER ? NULL : &timeout, NULL);
    }
}

static bool attach(struct watch *watch, GError **error)
{
    /* Twice: what the target loads before the loader's probe is in brings no news. */
    for (int pass = 0; pass < 2; pass++)
        if (!discovery_update(watch->discovery, 0, false, error))
            return false;
    tell_of_sightings(watch);
    if (!discovery_check_wishes(watch->discovery, error))
        return false;
    begin_counting(watch);
    return true;
}

static void end_counting(struct watch *watch)
{
    struct tracer *tracer = watch->discovery->tracer;
    struct mapping_event news;

    counting_stop(tracer);
    if (watch->child && (watch->holding || (tracer_take_news(tracer, &news) && news.held)))
        kill(watch->child->pid, SIGCONT);
    tracer_take_stacks(tracer);
    status_line_hide();
}

bool watch_run(struct watch *watch, GError **error)
{
    sigset_t watched = watched_signals();
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);

    if (signals < 0)
        return FAIL(error, "can't watch for signals: %s", g_strerror(errno));
    sigprocmask(SIG_BLOCK, &watched, NULL);
    watch->start_ns = now_ns();

    bool started = watch->child ? child_release(watch->child, error) : attach(watch, error);

    if (started) {
        follow(watch, signals);
        end_counting(watch);
    }
    close(signals);
    return started;
}
