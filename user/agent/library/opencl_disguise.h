/* The calls by which a program could notice a twin, or the events that the agent holds. */
#pragma once

#include "opencl_times.h"

#define CL_EVENT_COMMAND_QUEUE 0x11d0
#define CL_EVENT_REFERENCE_COUNT 0x11d2
#define CL_PROFILING_INFO_NOT_AVAILABLE (-7)

static void let_go_of_ended_events(struct agent_thread *thread)
{
    if (!session.batches || !enter_section(thread))
        return;
    harvest_all(false);
    leave_section(thread);
}

/* 0 unless the queue is a twin. */
static u64 original_of(u64 handle)
{
    const struct queue *queue = known_queue(handle);

    return queue ? queue->original : 0;
}

/* Past the retains that were seen, any release may be the last. */
static void count_reference(struct agent_thread *thread, u64 handle, int change)
{
    struct queue *queue = known_queue(handle);

    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);

    const bool may_be_last = change < 0 && !queue->retains;

    if (!may_be_last)
        queue->retains += change;
    pthread_mutex_unlock(&queue->lock);
    if (may_be_last) {
        let_go_of_ended_events(thread);
        retire_if_idle(queue);
    }
}

static void step_aside(u64 handle)
{
    struct queue *queue = known_queue(handle);

    if (queue)
        retire_if_idle(queue);
}

static void note_extension(struct vendor *vendor, const char *name)
{
    if (!is_side_door(name))
        return;
    vendor->has_side_door = true;
    retire_idle_twins();
}

ALWAYS_INLINE u64 call_in_disguise(struct agent_thread *thread, const struct call *call)
{
    struct vendor *vendor = &vendors[call->vendor];
    const u64 subject = call->registers[0];
    const u32 fact = call->registers[1];
    u64 result, queue, *answer = (u64 *)call->registers[3];

    switch (call->slot) {
    case SLOT_GetEventInfo:
        if (fact == CL_EVENT_REFERENCE_COUNT)
            let_go_of_ended_events(thread);
        result = call_vendor(call);
        if (fact == CL_EVENT_COMMAND_QUEUE && !(int)result && answer)
            *answer = original_of(*answer) ?: *answer;
        return result;
    case SLOT_GetEventProfilingInfo:
        if (!GET_INFO(vendor, GetEventInfo, subject, CL_EVENT_COMMAND_QUEUE, &queue) ||
            !original_of(queue))
            break;
        if (vendor->without_profiling == GIVES_ERROR)
            return (u32)CL_PROFILING_INFO_NOT_AVAILABLE;
        result = call_vendor(call);
        if (!(int)result && answer)
            *answer = 0;
        return result;
    case SLOT_GetExtensionFunctionAddressForPlatform:
        result = call_vendor(call);
        if (result)
            note_extension(vendor, (const char *)call->registers[1]);
        return result;
    case SLOT_GetCommandQueueInfo:
        if (fact == CL_QUEUE_REFERENCE_COUNT) {
            let_go_of_ended_events(thread);
            step_aside(subject);
        }
        break;
    case SLOT_SetCommandQueueProperty:
        step_aside(subject);
        break;
    case SLOT_RetainCommandQueue:
    case SLOT_ReleaseCommandQueue:
        count_reference(thread, subject, call->slot == SLOT_RetainCommandQueue ? 1 : -1);
        break;
    case SLOT_ReleaseContext:
        let_go_of_ended_events(thread);
        break;
    default:
        break;
    }
    return call_vendor(call);
}
