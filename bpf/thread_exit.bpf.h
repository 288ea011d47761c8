/* What a thread leaves behind. */
#pragma once

#include "stack_use.bpf.h"
#include "thread_times.bpf.h"
#include "workers.bpf.h"

SEC("tp_btf/sched_process_exit")
int thread_exit(void *ctx __attribute__((unused)))
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct thread_identity identity = identity_of(task);
    struct live_thread *thread = bpf_map_lookup_elem(&live_threads, &identity);

    if (counting && !is_paused() && is_target(task))
        read_counters(task, READ_SO_FAR);
    if (!thread)
        return 0;
    forget_workers(thread->serial);
    thread->has_died = true;
    if (counting)
        leave_clocks(thread, task);
    measure_stack_at_exit(thread, task);
    if (!thread->stack.depth)
        bpf_map_delete_elem(&live_threads, &identity);
    return 0;
}
