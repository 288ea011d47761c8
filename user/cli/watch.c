#include "cli/watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cli/terminal.h"
#include "fail.h"
#include "monotonic.h"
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
    sigaddset(&signals, SIGUSR1);
    sigaddset(&signals, SIGUSR2);
    sigaddset(&signals, OBJECT_WANTED_SIGNAL);
    return signals;
}

void watch_block_signals(void)
{
    sigset_t signals = watched_signals();

    sigprocmask(SIG_BLOCK, &signals, NULL);
}

void watch_unblock_signals(void)
{
    sigset_t signals = watched_signals();

    /* A late pause or resume must not end bpfprof. */
    sigdelset(&signals, SIGUSR1);
    sigdelset(&signals, SIGUSR2);
    sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

/* Returns whether the signal ends the run. */
static bool take_signal(struct family *family, int signals)
{
    struct signalfd_siginfo signal;

    if (read(signals, &signal, sizeof(signal)) != sizeof(signal))
        return false;
    if (signal.ssi_signo == OBJECT_WANTED_SIGNAL) {
        family_yield_files(family);
        return false;
    }
    if (signal.ssi_signo == SIGUSR1 || signal.ssi_signo == SIGUSR2) {
        family_set_paused(family, signal.ssi_signo == SIGUSR1);
        say(family->is_paused ? "paused" : "resumed");
        return false;
    }
    /* What the terminal sent, the command got too. */
    if (family->command && signal.ssi_code != SI_KERNEL)
        kill(family->command->pid, (int)signal.ssi_signo);
    return true;
}

static void show_status(const struct family *family)
{
    struct thread_totals sum = family_progress(family);
    g_autofree char *elapsed = format_time((int64_t)(now_ns() - family->start_ns));
    g_autofree char *calls = format_count_of((int64_t)sum.calls, "call", "calls");
    g_autofree char *launches = format_count_of((int64_t)sum.launches, "launch", "launches");
    g_autofree char *steals = format_count_of((int64_t)sum.steals, "steal", "steals");
    g_autofree char *text =
        family_has_work(family)
            ? g_strdup_printf("[%s] %s, %s, %s%s", elapsed, calls, launches, steals,
                              family->is_paused ? "; paused" : "")
            : g_strdup_printf("[%s] waiting for HIP, OpenCL or a task scheduler", elapsed);

    status_line_show(text);
}

/* Returns when the next is due. One that comes late does not make the next come early. */
static uint64_t keep_interval(const struct watch *watch, uint64_t due_ns)
{
    struct family *family = watch->family;
    const uint64_t interval_ns = family->options->interval_ns;

    if (!interval_ns || !family->start_ns)
        return NEVER;
    if (due_ns != NEVER && now_ns() >= due_ns) {
        family_take_reading(family);
        watch->at_interval(watch->context);
    }

    uint64_t now = now_ns();

    return due_ns != NEVER && now < due_ns
               ? due_ns
               : now + interval_ns - (now - family->start_ns) % interval_ns;
}

/* Returns whether a signal has come. */
static bool sleep_until(const struct family *family, int signals, uint64_t wake_ns)
{
    g_autoptr(GArray) waits = g_array_new(false, false, sizeof(struct pollfd));
    const uint64_t now = now_ns(), left_ns = MAX(wake_ns, now) - now;
    const struct timespec timeout = {(time_t)(left_ns / NS_PER_SECOND),
                                     (long)(left_ns % NS_PER_SECOND)};

    g_array_append_vals(waits, &(struct pollfd){.fd = signals, .events = POLLIN}, 1);
    family_add_waits(family, waits);
    ppoll((struct pollfd *)waits->data, waits->len, wake_ns == NEVER ? NULL : &timeout, NULL);
    return g_array_index(waits, struct pollfd, 0).revents;
}

static void follow(const struct watch *watch, int signals)
{
    struct family *family = watch->family;
    const uint64_t duration_ns = family->options->duration_ns;
    uint64_t next_status = isatty(STDERR_FILENO) ? now_ns() + STATUS_INTERVAL_NS : NEVER;
    uint64_t next_interval = NEVER;

    while (family_tend(family)) {
        uint64_t now = now_ns();
        uint64_t deadline =
            duration_ns && family->start_ns ? family->start_ns + duration_ns : NEVER;

        if (now >= deadline)
            return;
        if (now >= next_status) {
            next_status = now + STATUS_INTERVAL_NS;
            if (family->start_ns && status_line_is_possible())
                show_status(family);
        }
        next_interval = keep_interval(watch, next_interval);
        if (sleep_until(family, signals, MIN(MIN(deadline, next_status), next_interval)) &&
            take_signal(family, signals))
            return;
    }
}

bool watch_run(const struct watch *watch, GError **error)
{
    sigset_t watched = watched_signals();
    int signals = signalfd(-1, &watched, SFD_CLOEXEC);

    if (signals < 0)
        return FAIL(error, "can't watch for signals: %s", g_strerror(errno));

    bool started = family_begin(watch->family, error);

    if (started)
        follow(watch, signals);
    family_stop(watch->family);
    status_line_hide();
    close(signals);
    return started;
}
