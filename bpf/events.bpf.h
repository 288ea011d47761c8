/* The kernel's log of events, which user space maps. */
#pragma once

#include "tables.bpf.h"

/* 0 for no log. User space sizes the array to match. */
const volatile u32 event_log_size;
const volatile bool keeps_timeline;

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, u32);
    __type(value, struct event);
} event_log SEC(".maps");

u64 events_logged;

ALWAYS_INLINE void log_event(enum event_kind kind, u32 tid, u16 code, u64 start_ns, u64 end_ns,
                             const struct work *work)
{
    const u64 place = __sync_fetch_and_add(&events_logged, 1);
    const u32 index = place & (event_log_size - 1);
    struct event *slot = bpf_map_lookup_elem(&event_log, &index);

    if (slot)
        event_write(slot, place, kind, tid, code, start_ns, end_ns, 0, work);
}

ALWAYS_INLINE void note_ended_call(const struct call_stack *stack)
{
    if (keeps_timeline)
        log_event(EVENT_CALL, stack->tid, stack->top.function, stack->top.began_ns,
                  stack->last.wall_ns, 0);
}
