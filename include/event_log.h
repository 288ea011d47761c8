/* Single events, in a ring whose oldest are overwritten. BPF has one, and so has the agent. */
#pragma once

#include "gpu_layouts.h"

/* Powers of two. */
#define TIMELINE_LOG_SIZE 131072
#define SHORT_LOG_SIZE 65536

enum event_kind {
    EVENT_CALL,    /* has no work */
    EVENT_RAN,     /* on a device */
    EVENT_BUSY,    /* stands for `code` of those, where no timeline is kept */
    EVENT_UNTIMED, /* its device also runs work that is not seen */

    /* The steps of a HIP command. The first three have their moment twice: the end is monotonic. */
    EVENT_SENT, /* code: whether it counts */
    EVENT_RETURNED,
    EVENT_ACCEPTED, /* code: the runtime's operation */
    EVENT_RECORDED, /* code: the runtime's kind of command; both times are monotonic */
};

#define PACKED_INTERVALS 10

/* From the event's start. */
struct interval {
    u32 start_ns, end_ns;
};

/* Times are on the clock that stands still in a pause. */
struct event {
    u64 sequence; /* 1 + its place among all events, or 0 while it is being written */
    u64 start_ns, end_ns;
    u64 correlation;
    u32 tid;
    u16 code; /* of a call: its function */
    u8 kind;
    union {
        struct work work;
        struct {
            struct work_key key;
            struct interval intervals[PACKED_INTERVALS];
        } packed;
    };
};

/* x86 keeps stores in order, so only the compiler has to be held to it. */
#define KEEP_ORDER() __asm__ volatile("" ::: "memory")

_Static_assert(sizeof(((struct event *)0)->packed) <= sizeof(struct work),
               "both are copied as work");

ALWAYS_INLINE void event_write(struct event *slot, u64 place, enum event_kind kind, u32 tid,
                               u16 code, u64 start_ns, u64 end_ns, u64 correlation,
                               const struct work *work)
{
    slot->sequence = 0;
    KEEP_ORDER();
    slot->start_ns = start_ns;
    slot->end_ns = end_ns;
    slot->correlation = correlation;
    slot->tid = tid;
    slot->code = code;
    slot->kind = kind;
    if (work)
        slot->work = *work;
    KEEP_ORDER();
    slot->sequence = place + 1;
}
