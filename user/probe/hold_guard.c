#include "probe/hold_guard.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <glib.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define NAME "hold-guard"
#define DISMISSAL SIGRTMIN

/* The kernel may take this long to remove the programs that stop processes. */
#define GRACE_US 100000

/* Whoever kills bpfprof by its name or its command line must not get the guard too. */
static void take_own_name(void)
{
    g_autofree char *command_line = NULL;
    size_t size = 0;

    prctl(PR_SET_NAME, NAME);
    if (g_file_get_contents("/proc/self/cmdline", &command_line, &size, NULL)) {
        memset(program_invocation_name, 0, size);
        g_strlcpy(program_invocation_name, NAME, size);
    }
}

static void close_all_but(int one, int other)
{
    const int low = MIN(one, other), high = MAX(one, other);

    close_range(0, low - 1, 0);
    close_range(low + 1, high - 1, 0);
    close_range(high + 1, ~0U, 0);
}

pid_t anchor_drop(pid_t group)
{
    const pid_t parent = getpid();
    sigset_t all, before;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    const pid_t anchor = fork();

    if (!anchor) {
        close_range(0, ~0U, 0);
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent)
            pause();
        _exit(0);
    }
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (anchor > 0)
        setpgid(anchor, group);
    return anchor;
}

void anchor_lift(pid_t anchor)
{
    if (anchor > 0 && kill(anchor, SIGKILL) == 0)
        waitpid(anchor, NULL, 0);
}

static void wake_all(int pids)
{
    pid_t pid;

    for (int status = bpf_map_get_next_key(pids, NULL, &pid); !status;
         status = bpf_map_get_next_key(pids, &pid, &pid))
        kill(pid, SIGCONT);
}

static void interrupt(int signal G_GNUC_UNUSED)
{
}

G_NORETURN static void run_guard(int pids, int bpfprof)
{
    const pid_t group = getpgrp();
    sigset_t all_but_dismissal;

    take_own_name();
    close_all_but(pids, bpfprof);
    setpgid(0, 0);

    /* bpfprof may be all that ties its group to the session. */
    const pid_t anchor = anchor_drop(group);

    sigfillset(&all_but_dismissal);
    sigdelset(&all_but_dismissal, DISMISSAL);
    signal(DISMISSAL, interrupt);
    if (ppoll(&(struct pollfd){.fd = bpfprof, .events = POLLIN}, 1, NULL, &all_but_dismissal) > 0) {
        wake_all(pids);
        g_usleep(GRACE_US);
        wake_all(pids);
    }
    anchor_lift(anchor);
    _exit(0);
}

bool hold_guard_start(struct hold_guard *guard, int pids)
{
    const int self = (int)syscall(SYS_pidfd_open, getpid(), 0);
    sigset_t all, before;

    if (self < 0)
        return false;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &before);

    const pid_t pid = fork();

    if (pid == 0)
        run_guard(pids, self);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(self);
    guard->pid = MAX(pid, 0);
    return pid > 0;
}

void hold_guard_dismiss(struct hold_guard *guard)
{
    if (guard->pid && kill(guard->pid, DISMISSAL) == 0)
        waitpid(guard->pid, NULL, 0);
    guard->pid = 0;
}
