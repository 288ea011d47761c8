/* A thread's own time: without its waits for a CPU, and without what the probes cost it. */
#pragma once

#include "threads.bpf.h"

/* Of a hit outside its handler: on an instruction that is emulated, and on one that is stepped. */
u64 trap_ns[2];

ALWAYS_INLINE u64 runnable_ns(const struct task_struct *task)
{
    return bpf_core_field_exists(task->sched_info) ? BPF_CORE_READ(task, sched_info.run_delay) : 0;
}

/* Of the current thread, which may lose its CPU between the two readings. */
__noinline u64 unhindered_clock(void)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    u64 before = runnable_ns(task), now_ns = bpf_ktime_get_ns(), after = runnable_ns(task);

    return (before == after ? now_ns : bpf_ktime_get_ns()) - after;
}

/* Of another thread. The kernel adds a wait for a CPU only once it is over. */
ALWAYS_INLINE u64 work_clock_of(const struct live_thread *thread, const struct task_struct *task)
{
    u64 hindered_ns = runnable_ns(task);

    return (thread->switched_out_ns ?: bpf_ktime_get_ns()) - hindered_ns - thread->probe_ns;
}

SEC("tp_btf/sched_switch")
int context_switch(u64 *arguments)
{
    struct live_thread *leaving = known_thread((struct task_struct *)arguments[1]);
    struct live_thread *coming = known_thread((struct task_struct *)arguments[2]);

    if (leaving)
        leaving->switched_out_ns = bpf_ktime_get_ns();
    if (coming)
        coming->switched_out_ns = 0;
    return 0;
}
