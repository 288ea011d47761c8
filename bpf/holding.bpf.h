/* Stops a process until user space has put its probes in. */
#pragma once

#include "target.bpf.h"

#define SIGSTOP 19

volatile bool may_hold;

/* A debugger would take the stop for a signal to report. */
ALWAYS_INLINE bool hold_current_process(void)
{
    return may_hold && !bpf_get_current_task_btf()->ptrace && bpf_send_signal(SIGSTOP) == 0;
}
