/* Asks user space to change the probes: to switch off one that is hot and short, or to add one. */
#pragma once

#include "target.bpf.h"

#include "return_sites.h"

#define HITS_IN_BATCH 1024
#define ALLOWANCE 50000
#define HOT_INTERVAL_NS 100000
#define SHORT_NS 20000

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 262144);
} notices SEC(".maps");

const volatile bool may_throttle;
struct meter meters[ALL_SUBJECTS];

ALWAYS_INLINE bool give_notice(enum notice_kind kind, u64 value)
{
    struct notice notice = {value, image, kind};

    return bpf_ringbuf_output(&notices, &notice, sizeof(notice), 0) == 0;
}

ALWAYS_INLINE struct meter *meter_of(u64 subject)
{
    FORGET_RANGE(subject);
    return subject < ALL_SUBJECTS ? &meters[subject] : 0;
}

ALWAYS_INLINE bool is_throttled(u32 subject)
{
    const struct meter *meter = meter_of(subject);

    return meter && meter->is_off;
}

/* Takes one thread's count and time so far. Threads share the meter only once in a batch. */
__noinline int meter_hit(u32 subject, u64 hits, u64 total_ns)
{
    struct meter *meter = may_throttle && hits && hits % HITS_IN_BATCH == 0 ? meter_of(subject) : 0;

    if (!meter || meter->is_off)
        return 0;

    u64 now_ns = bpf_ktime_get_ns(), since_ns = now_ns - meter->last_batch_ns;

    meter->last_batch_ns = now_ns;
    if (meter->hits < ALLOWANCE)
        __sync_fetch_and_add(&meter->hits, HITS_IN_BATCH);
    if (meter->hits >= ALLOWANCE && since_ns < HITS_IN_BATCH * HOT_INTERVAL_NS &&
        total_ns / hits < SHORT_NS)
        meter->is_off = give_notice(NOTICE_THROTTLE, subject);
    return 0;
}
