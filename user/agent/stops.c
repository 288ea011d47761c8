#include "agent/stops.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monotonic.h"

#define LONGEST_WAIT_NS (NS_PER_SECOND / 5)
#define POLL_US 20
#define RED_ZONE 128
#define SYSCALL_SIZE 2

/* The kernel's own results for a call that is to be made again. */
enum {
    RESTART = 512,
    RESTART_ALWAYS = 513,
    RESTART_IF_NO_HANDLER = 514,
    RESTART_BY_BLOCK = 516,
};

struct visit {
    pid_t tid;
    stop_visitor *visit;
    void *context;
    int failure;
};

/* It is left to be waited for again: a signal that has been reaped is lost if bpfprof dies. */
static bool await_stop(pid_t tid, int *status)
{
    const uint64_t deadline_ns = now_ns() + LONGEST_WAIT_NS;
    siginfo_t news = {0};

    while (waitid(P_PID, tid, &news, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
           !news.si_pid && now_ns() < deadline_ns)
        g_usleep(POLL_US);
    *status = news.si_status;
    return news.si_pid && news.si_code == CLD_TRAPPED;
}

static void inspect(const struct visit *visit, bool is_job_stopped)
{
    struct stop stop = {visit->tid, .is_job_stopped = is_job_stopped};
    struct user_regs_struct *registers = &stop.registers;

    if (ptrace(PTRACE_GETREGS, stop.tid, NULL, registers))
        return;

    const int64_t call = (int64_t)registers->orig_rax, result = -(int64_t)registers->rax;

    /* A few calls, such as epoll_wait, fail at any stop. The program has had no signal. */
    if (call >= 0 && call != SYS_close && result == EINTR && !is_job_stopped) {
        registers->rax = -RESTART_IF_NO_HANDLER;
        ptrace(PTRACE_SETREGS, stop.tid, NULL, registers);
    }
    stop.was_blocked = call >= 0 && -(int64_t)registers->rax >= RESTART &&
                       -(int64_t)registers->rax <= RESTART_BY_BLOCK;
    visit->visit(&stop, visit->context);
}

/* On a thread of its own, since only a tracer's end lets go of a tracee that has not stopped. */
static void *trace(void *context)
{
    struct visit *visit = context;
    int status;

    /* The target waits for this thread. */
    pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){1});
    if (ptrace(PTRACE_SEIZE, visit->tid, NULL, NULL) ||
        ptrace(PTRACE_INTERRUPT, visit->tid, NULL, NULL))
        visit->failure = errno;
    if (visit->failure || !await_stop(visit->tid, &status))
        return NULL;

    const bool is_signal = status >> 8 != PTRACE_EVENT_STOP;

    if (!is_signal)
        inspect(visit, (status & 0xff) != SIGTRAP);
    ptrace(PTRACE_DETACH, visit->tid, NULL, is_signal ? (long)status : 0L);
    return NULL;
}

int visit_thread(pid_t tid, stop_visitor *visit, void *context)
{
    struct visit errand = {tid, visit, context, 0};

    g_thread_join(g_thread_new("tracer", trace, &errand));
    return errand.failure;
}

/* Nothing has changed for the thread until its registers do, which is one step. */
bool send_to_stub(const struct stop *stop, uint64_t stub, bool loads_on_this_thread)
{
    struct user_regs_struct registers = stop->registers;
    uint64_t words[] = {loads_on_this_thread,
                        registers.rip - (stop->was_blocked ? SYSCALL_SIZE : 0)};

    if (stop->was_blocked)
        registers.rax =
            -(int64_t)registers.rax == RESTART_BY_BLOCK ? SYS_restart_syscall : registers.orig_rax;
    registers.orig_rax = -1;
    registers.rip = stub;
    registers.rsp -= RED_ZONE + sizeof(words);
    return process_vm_writev(stop->tid, &(struct iovec){words, sizeof(words)}, 1,
                             &(struct iovec){(void *)registers.rsp, sizeof(words)}, 1,
                             0) == sizeof(words) &&
           ptrace(PTRACE_SETREGS, stop->tid, NULL, &registers) == 0;
}
