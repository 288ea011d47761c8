/* HIP graphs: which streams are recording one, and which recording a graph replays. */
#pragma once

#include "gpu/objects.h"

/* A capture spreads from the stream that began it, through events, to streams that await them. */
struct capture {
    u64 origin;
    u64 number;
};

TABLE(captures, struct address_key, struct capture, 16384);

/* The default streams are small numbers that mean another stream in each thread. */
ALWAYS_INLINE u64 stream_identity(u64 stream, u32 thread)
{
    return stream <= HIP_STREAM_PER_THREAD ? ~(u64)thread : stream;
}

ALWAYS_INLINE struct capture *capture_entry(u64 handle)
{
    struct address_key key = address_key(handle);

    return find_row(&captures, &key);
}

/* The number of the running capture that a stream or event belongs to, or 0. */
SUBROUTINE u32 running_capture(u64 handle)
{
    struct capture *member = gpu.captures_begun ? capture_entry(handle) : 0;

    if (!member)
        return 0;

    struct capture *origin = capture_entry(member->origin);

    return origin && origin->number == member->number ? member->number : 0;
}

ALWAYS_INLINE void join_capture(u64 handle, struct capture capture)
{
    struct address_key key = address_key(handle);

    if (!set_row(&captures, &key, &capture))
        count_loss(LOST_CAPTURE_TABLE_FULL, 1);
}

ALWAYS_INLINE void begin_capture(u64 stream)
{
    join_capture(stream,
                 (struct capture){stream, __sync_fetch_and_add(&gpu.captures_begun, 1) + 1});
}

ALWAYS_INLINE void spread_capture(u64 from, u64 to)
{
    struct capture *capture = running_capture(from) ? capture_entry(from) : 0;

    if (capture)
        join_capture(to, *capture);
}

ALWAYS_INLINE void spoil_captures(void)
{
    gpu.last_spoiled_capture = gpu.captures_begun;
}

/* 0 if the graph's content is not known. */
ALWAYS_INLINE u32 capture_of_graph(u64 handle)
{
    struct gpu_object *graph = known_object(handle);

    return graph && graph->capture > gpu.last_spoiled_capture ? graph->capture : 0;
}

SUBROUTINE int note_graph(u64 handle, u32 capture)
{
    struct gpu_object graph = {
        .capture = capture, .api = API_HIP, .type = OBJECT_GRAPH, .created = true};

    return handle && add_object(handle, &graph);
}

/* The capture ends even if the call fails. */
ALWAYS_INLINE void end_capture(u64 stream, u64 graph)
{
    struct address_key key = address_key(stream);

    note_graph(graph, running_capture(stream));
    remove_row(&captures, &key);
}
