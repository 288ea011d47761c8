/* A thread's own time: without its waits for a CPU, and without what the probes cost it. */
#pragma once

#include "threads.bpf.h"

/* Of a hit outside its handler: on an instruction that is emulated, and on one that is stepped. */
u64 trap_ns[2];

/* Of any task, also one that the verifier knows only as a number. */
ALWAYS_INLINE u64 runnable_ns(const struct task_struct *task)
{
    return bpf_core_field_exists(task->sched_info) ? BPF_CORE_READ(task, sched_info.run_delay) : 0;
}

ALWAYS_INLINE u64 trap_cost(bool stepped)
{
    return stepped ? trap_ns[1] : trap_ns[0];
}

/* The thread may lose its CPU between the readings. Returns the time without its waits for one. */
__noinline u64 read_clocks(struct live_thread *thread)
{
    const struct task_struct *task = bpf_get_current_task_btf();
    u64 now_ns = 0, hindered_ns = 0;

    for (u32 tries = 0; thread && tries < 2; tries++) {
        const u64 switches = task->nivcsw;

        if (bpf_core_field_exists(task->sched_info))
            hindered_ns = *(volatile u64 *)&task->sched_info.run_delay;
        now_ns = bpf_ktime_get_ns();
        thread->clocks =
            (struct clocks){active_time(now_ns), thread->off_cpu_ns, hindered_ns, thread->probe_ns};
        if (switches == *(volatile u64 *)&task->nivcsw)
            break;
    }
    return now_ns - hindered_ns;
}

ALWAYS_INLINE void start_handler(struct live_thread *thread)
{
    thread->handler_start_ns = read_clocks(thread);
}

ALWAYS_INLINE void add_probe_cost(struct live_thread *thread, u64 cost_ns)
{
    thread->probe_ns += cost_ns;
    if (!is_paused())
        thread->active_probe_ns += cost_ns;
}

/* Takes the hit's cost outside its handler, and returns the whole. */
__noinline u64 end_handler(struct live_thread *thread, u64 cost_ns)
{
    if (!thread)
        return 0;
    cost_ns += time_since(thread->handler_start_ns, read_clocks(thread));
    add_probe_cost(thread, cost_ns);
    return cost_ns;
}

ALWAYS_INLINE u64 work_time(const struct clocks *clocks)
{
    return clocks->wall_ns - clocks->runnable_ns - clocks->probe_ns;
}

/* Of any thread. The kernel adds a wait for a CPU only once it is over, so that counts as blocked.
 */
ALWAYS_INLINE struct clocks clocks_of(const struct live_thread *thread,
                                      const struct task_struct *task)
{
    const u64 hindered_ns = runnable_ns(task), now_ns = active_clock(),
              out_ns = thread->switched_out_ns;

    return (struct clocks){now_ns, thread->off_cpu_ns + (out_ns ? time_since(out_ns, now_ns) : 0),
                           hindered_ns, thread->probe_ns};
}

/* Of another thread, which has not worked since it left its CPU. */
ALWAYS_INLINE u64 work_clock_of(const struct live_thread *thread, const struct task_struct *task)
{
    struct clocks clocks = clocks_of(thread, task);

    return work_time(&clocks) - (clocks.off_cpu_ns - thread->off_cpu_ns);
}

/* Every switch on the host comes here, so those of other processes leave at once. */
SEC("tp_btf/sched_switch")
int context_switch(u64 *arguments)
{
    struct task_struct *from = (struct task_struct *)arguments[1],
                       *to = (struct task_struct *)arguments[2];
    struct live_thread *leaving = from->tgid == kernels_target_pid ? known_thread(from) : 0;
    struct live_thread *coming = to->tgid == kernels_target_pid ? known_thread(to) : 0;

    if (leaving)
        leaving->switched_out_ns = active_clock();
    if (coming && coming->switched_out_ns) {
        coming->off_cpu_ns += time_since(coming->switched_out_ns, active_clock());
        coming->switched_out_ns = 0;
    }
    return 0;
}
