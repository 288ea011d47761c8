/* Which HIP streams are recording a graph. What is sent to those is not executed. */
#pragma once

#include "target.bpf.h"

#define HIP_STREAM_PER_THREAD 2

/* A capture spreads from the stream that began it, through events, to streams that await them. */
struct capture {
    u64 origin;
    u64 number;
};

TABLE(captures, struct address_key, struct capture, 16384);

u64 captures_begun;

/* The default streams are small numbers that mean another stream in each thread. */
ALWAYS_INLINE u64 stream_identity(u64 stream, u32 thread)
{
    return stream <= HIP_STREAM_PER_THREAD ? ~(u64)thread : stream;
}

ALWAYS_INLINE struct capture *capture_entry(u64 handle)
{
    struct address_key key = address_key(handle);

    return bpf_map_lookup_elem(&captures, &key);
}

ALWAYS_INLINE struct capture *running_capture(u64 handle)
{
    struct capture *member = captures_begun ? capture_entry(handle) : 0;

    if (!member)
        return 0;

    struct capture *origin = capture_entry(member->origin);

    return origin && origin->number == member->number ? member : 0;
}

ALWAYS_INLINE void join_capture(u64 handle, struct capture capture)
{
    struct address_key key = address_key(handle);

    if (bpf_map_update_elem(&captures, &key, &capture, BPF_ANY))
        count_loss(LOST_CAPTURE_TABLE_FULL, 1);
}

ALWAYS_INLINE void begin_capture(u64 stream)
{
    join_capture(stream, (struct capture){stream, __sync_fetch_and_add(&captures_begun, 1)});
}

ALWAYS_INLINE void end_capture(u64 stream)
{
    struct address_key key = address_key(stream);

    bpf_map_delete_elem(&captures, &key);
}

ALWAYS_INLINE void spread_capture(u64 from, u64 to)
{
    struct capture *capture = running_capture(from);

    if (capture)
        join_capture(to, *capture);
}
