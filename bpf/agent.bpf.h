/* What the probes do for the agent, and leave to it. */
#pragma once

#include "new_code.bpf.h"
#include "pocl_events.bpf.h"

volatile struct agent_controls agent;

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
        command->call.role == ROLE_TRANSFER)
        log_event(EVENT_RETURNED, command->work.tid, 0, active_clock(), bpf_ktime_get_ns(), 0);
}
