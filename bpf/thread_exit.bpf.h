/* What a thread leaves behind. */
#pragma once

#include "agent.bpf.h"
#include "stack_use.bpf.h"
#include "thread_times.bpf.h"
#include "workers.bpf.h"

#define PF_SIGNALED 0x400

ALWAYS_INLINE void note_what_ends(struct task_struct *task)
{
    if (!task->signal->live.counter) {
        target_ended_ns = bpf_ktime_get_ns();
    } else if (!(task->flags & PF_SIGNALED) && !(task->signal->flags & SIGNAL_GROUP_EXIT) &&
               visible_id(task) == probed_thread) {
        probed_thread_is_gone = true;
        announce_new_code(task, true, false);
    }
}

SEC("tp_btf/sched_process_exit")
int thread_exit(void *ctx __attribute__((unused)))
{
    struct task_struct *task = bpf_get_current_task_btf();

    if (!is_target(task))
        return 0;

    struct thread_identity identity = identity_of(task);
    struct live_thread *thread = bpf_map_lookup_elem(&live_threads, &identity);

    note_what_ends(task);
    note_ended_thread(task);
    if (counting && !is_paused())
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
