/* The probe on context switches is out during a pause. */
#pragma once

#include "threads.bpf.h"

/* Once it is in again, and while the run's clock still stands. */
SEC("iter/task")
int catch_up_on_switches(struct bpf_iter__task *ctx)
{
    struct task_struct *task = ctx->task;
    struct live_thread *thread = task && task->tgid == kernels_target_pid ? known_thread(task) : 0;
    const u64 now_ns = active_clock();

    if (!thread)
        return 0;
    if (thread->switched_out_ns)
        thread->off_cpu_ns += time_since(thread->switched_out_ns, now_ns);
    thread->switched_out_ns = task->on_cpu ? 0 : now_ns;
    return 0;
}
