/* Stops a process until user space has put its probes in. */
#pragma once

#include "target.bpf.h"

#define SIGCONT 18
#define SIGSTOP 19
#define SIG_IGN 1

volatile bool may_hold;

/* Else it needs a good reason: it makes epoll_wait fail with EINTR in other threads, for one. */
ALWAYS_INLINE bool stop_goes_unnoticed(const struct task_struct *task)
{
    return task->signal->nr_threads == 1 &&
           (u64)BPF_CORE_READ(task, sighand, action[SIGCONT - 1].sa.sa_handler) <= SIG_IGN;
}

/* A debugger would take the stop for a signal to report. */
ALWAYS_INLINE bool hold_current_process(void)
{
    return may_hold && !bpf_get_current_task_btf()->ptrace && bpf_send_signal(SIGSTOP) == 0;
}
