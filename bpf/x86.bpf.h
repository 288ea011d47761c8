/* What the scout must know of x86-64. */
#pragma once

#include "target.bpf.h"

#define FAULT_WRITE 2
#define FAULT_INSTRUCTION 16
#define SYSCALL_WAIT4 61
#define SYSCALL_WAITID 247

/* These take the arguments of the page fault's tracepoint. */
ALWAYS_INLINE u64 fault_address(const u64 *arguments)
{
    return arguments[0];
}

ALWAYS_INLINE bool fault_is_a_write(const u64 *arguments)
{
    return arguments[2] & FAULT_WRITE;
}

ALWAYS_INLINE bool fault_is_a_fetch(const u64 *arguments)
{
    return arguments[2] & FAULT_INSTRUCTION;
}

/* Of the task's system call, if that is a wait for children. */
ALWAYS_INLINE u64 options_of_wait(struct task_struct *task)
{
    const struct pt_regs *registers = (const struct pt_regs *)bpf_task_pt_regs(task);
    const u64 call = BPF_CORE_READ(registers, orig_ax);

    if (call == SYSCALL_WAIT4)
        return BPF_CORE_READ(registers, dx);
    return call == SYSCALL_WAITID ? BPF_CORE_READ(registers, r10) : 0;
}
