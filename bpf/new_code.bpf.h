/*
 * Tells user space when the target maps new code, by exec or through the dynamic loader. A command
 * that bpfprof started is also held until the probes are in, so that no call is missed.
 */
#pragma once

#include "exports.bpf.h"
#include "family_layouts.h"
#include "holding.bpf.h"

#define MAX_LIBRARIES 1024

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 65536);
} mapping_events SEC(".maps");

/* With the number of the last look at the list: another library may come to the same address. */
TABLE(libraries_seen, struct address_key, u32, 4096);
u32 looks;

/* An address in each of the latest, by which user space knows if one was gone before it looked. */
struct address_key runtime_loads[RUNTIME_LOADS_KEPT];
u32 runtime_load_count;

/* The kernel ties probes to one thread, and stops putting them in when that is gone. */
volatile u32 probed_thread;
bool probed_thread_is_gone;

/* The guard of holds knows of this process. */
volatile bool is_guarded;
bool has_failed_to_hold;

/* The public parts of the loader's lists, from <link.h>. */
struct loader_state {
    u64 version, first_library, breakpoint;
    u32 changing;
};

struct loaded_library {
    u64 bias, name, dynamic, next;
};

__noinline int is_new_runtime(u64 dynamic, u64 bias)
{
    struct address_key key = address_key(dynamic);
    const u32 *last_look = bpf_map_lookup_elem(&libraries_seen, &key), look = looks;
    const bool is_known = last_look && *last_look == look - 1;

    bpf_map_update_elem(&libraries_seen, &key, &look, BPF_ANY);

    const int answer = is_known ? NO : may_hold_runtime(dynamic, bias);

    if (answer == YES) {
        runtime_loads[runtime_load_count % RUNTIME_LOADS_KEPT] = key;
        __sync_fetch_and_add(&runtime_load_count, 1);
    }
    return answer;
}

__noinline int has_new_runtime(u64 first_library)
{
    struct loaded_library library = {.next = first_library};
    int found = 0;

    looks++;
    for (u32 i = 0; i < MAX_LIBRARIES && library.next; i++) {
        if (!read_target(&library, sizeof(library), library.next))
            break;
        found |= is_new_runtime(library.dynamic, library.bias);
    }
    return found;
}

ALWAYS_INLINE void announce_new_code(struct task_struct *task, bool by_loader, bool hold)
{
    /* Reserved first: a hold that user space never heard of would never end. */
    struct mapping_event *event = bpf_ringbuf_reserve(&mapping_events, sizeof(*event), 0);

    if (!event) {
        has_failed_to_hold = true;
        return;
    }
    event->image = image;
    event->by_loader = by_loader;
    /* Stop only a process that would be woken if bpfprof died. */
    event->held = hold && (is_guarded || task->group_leader->pdeath_signal == SIGCONT) &&
                  hold_current_process();
    if (hold && !event->held)
        has_failed_to_hold = true;
    bpf_ringbuf_submit(event, 0);
}

/* On the loader's debugger hook. */
SEC("uprobe")
int loader_hook(struct pt_regs *ctx)
{
    struct task_struct *task = bpf_get_current_task_btf();
    s64 distance = (union cookie){bpf_get_attach_cookie(ctx)}.distance;
    struct loader_state state = {0};

    if (distance)
        read_target(&state, sizeof(state), ctx->ip + distance);
    if (state.changing || !is_target(task))
        return 0;

    bool hold = has_new_runtime(state.first_library) || stop_goes_unnoticed(task);

    announce_new_code(task, true, hold);
    return 0;
}

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, PAGE_SIZE);
} forks SEC(".maps");

/* Set from a fork until user space is about to clear the child of breakpoints. */
volatile bool sweep_is_due;

SEC("tp_btf/sched_process_fork")
int process_fork(u64 *arguments)
{
    struct task_struct *parent = (struct task_struct *)arguments[0],
                       *child = (struct task_struct *)arguments[1];

    if (!sweep_is_due && child->mm != parent->mm && is_target(parent)) {
        sweep_is_due = true;
        bpf_ringbuf_output(&forks, &image, sizeof(image), 0);
    }
    return 0;
}

SEC("tp_btf/sched_process_exec")
int process_exec(u64 *arguments)
{
    struct task_struct *task = bpf_get_current_task_btf();

    if (is_target(task)) {
        /* Another thread than the main one has taken its place. */
        if ((int)arguments[1] != task->pid)
            probed_thread_is_gone = true;
        image++;
        announce_new_code(task, false, true);
    }
    return 0;
}
