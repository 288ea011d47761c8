/* What a thread leaves behind. */
#pragma once

#include "agent.bpf.h"
#include "family_layouts.h"
#include "new_code.bpf.h"
#include "stack_use.bpf.h"
#include "switch_gaps.bpf.h"
#include "thread_times.bpf.h"
#include "workers.bpf.h"

#define PF_SIGNALED 0x400

/* If it is full, the rows just stay where they are. */
struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 524288);
} ended_threads SEC(".maps");

u32 threads_ended;

/* Last of all: user space then takes the thread's rows away. */
ALWAYS_INLINE void give_up_rows(struct ended_thread *ended)
{
    const bool wakes = (__sync_fetch_and_add(&threads_ended, 1) + 1) % ENDED_THREADS_IN_BATCH == 0;

    bpf_ringbuf_output(&ended_threads, ended, sizeof(*ended),
                       wakes ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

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
    struct ended_thread ended;

    __builtin_memset(&ended, 0, sizeof(ended));
    ended.identity = (struct thread_identity){task->start_time, task->pid, 0};
    note_what_ends(task);
    note_ended_thread(task);
    if (counting && !is_paused())
        read_counters(task, READ_SO_FAR);
    if (thread) {
        forget_workers(thread->serial);
        thread->has_died = true;
        if (counting)
            leave_clocks(thread, task);
        measure_stack_at_exit(thread, task);
        ended.serial = thread->serial;
        ended.has_serial = !thread->stack.depth;
    }
    if (ended.has_serial)
        bpf_map_delete_elem(&live_threads, &identity);
    give_up_rows(&ended);
    return 0;
}
