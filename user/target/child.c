#include "target/child.h"

#include <errno.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fail.h"
#include "target/caller.h"

#define SIGNAL_STATUS_BASE 128

G_NORETURN static void run_child(int channel, char *const argv[])
{
    char go;

    if (read(channel, &go, sizeof(go)) != sizeof(go))
        _exit(1);
    /* If bpfprof dies while it holds this process, the kernel wakes it. setuid would clear this. */
    if (caller_become() && prctl(PR_SET_PDEATHSIG, SIGCONT) == 0)
        execvp(argv[0], argv);

    int cause = errno;

    send(channel, &cause, sizeof(cause), MSG_NOSIGNAL);
    _exit(1);
}

bool child_fork(struct child *child, char *const argv[], GError **error)
{
    int ends[2];

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return FAIL(error, "can't start %s: %s", argv[0], g_strerror(errno));

    pid_t pid = fork();

    if (pid < 0)
        return FAIL(error, "can't start %s: %s", argv[0], g_strerror(errno));
    if (pid == 0) {
        close(ends[0]);
        run_child(ends[1], argv);
    }
    close(ends[1]);
    *child = (struct child){pid, ends[0], argv[0]};
    return true;
}

bool child_release(struct child *child, GError **error)
{
    int cause;

    send(child->channel, "", 1, MSG_NOSIGNAL);
    /* A successful exec closes the channel. */
    if (read(child->channel, &cause, sizeof(cause)) != sizeof(cause))
        return true;
    return FAIL(error, "can't run %s: %s%s", child->program, g_strerror(cause),
                cause == ENOENT ? ". Give its full path: sudo has a PATH of its own" : "");
}

int child_wait(struct child *child)
{
    int status;

    close(child->channel);
    if (waitpid(child->pid, &status, 0) < 0)
        return 1;
    return WIFSIGNALED(status) ? SIGNAL_STATUS_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}
