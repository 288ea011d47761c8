/* What the probes do for the agent, and leave to it. */
#pragma once

#include "new_code.bpf.h"
#include "pocl_events.bpf.h"

volatile struct agent_controls agent;

/* In a container, the agent knows threads by other ids. /proc tells only of the live ones. */
TABLE(ended_tids, u32, u32, 1);

ALWAYS_INLINE void note_ended_thread(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    struct upid *own = id_at_level(pid, BPF_CORE_READ(pid, level));
    const u32 inner = BPF_CORE_READ(own, nr), outer = visible_id(task);

    if (agent.code_size && inner != outer)
        set_row(&ended_tids, &inner, &outer);
}

/* The agent calls the APIs too. */
ALWAYS_INLINE bool is_agents_call(u64 sp)
{
    return agent.code_size && read_word(sp) - agent.code_start < agent.code_size;
}

/* Holds a command at its first call of an API, where it is safe to load the agent. */
ALWAYS_INLINE void pass_gate(const struct api_call *call, u32 tid, u64 sp)
{
    const u32 api = call->api == API_HIP ? API_HIP : API_OPENCL;

    if (!call->is_gate || agent.gates[api].state == GATE_OPEN)
        return;
    if (__sync_val_compare_and_swap(&agent.gates[api].state, GATE_ARMED, GATE_HOLDING) !=
        GATE_ARMED) {
        agent.gates[api].was_passed = true;
        return;
    }
    agent.gates[api].tid = tid;
    agent.gates[api].sp = sp;
    announce_new_code(bpf_get_current_task_btf(), true, true);
}

ALWAYS_INLINE void note_sending(struct command *command, struct gpu_object *opencl_queue)
{
    const struct work *work = &command->work;

    if (opencl_queue)
        command->sent_to_pocl = send_to_pocl(work, opencl_queue);
    if (event_log_size && agent.has_hip && command->call.api == API_HIP && !work->key.capture)
        log_event(EVENT_SENT, work->tid, !is_paused(), work->called_ns, bpf_ktime_get_ns(), work);
}

ALWAYS_INLINE void note_return(const struct command *command, bool failed)
{
    if (failed && command->sent_to_pocl)
        take_back_from_pocl(ARGUMENT(command, queue));
    if (event_log_size && agent.has_hip && command->call.api == API_HIP &&
        (command->call.role == ROLE_TRANSFER || command->call.role == ROLE_LAUNCH))
        log_event(EVENT_RETURNED, command->work.tid, 0, active_clock(), bpf_ktime_get_ns(), 0);
}
