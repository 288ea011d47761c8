/* The map layouts for GPU work and objects. */
#pragma once

#include "api_call.h"
#include "call_stats.h"

/*
 * In HIP, a context and a device are both a device's index plus one. In OpenCL, a context is a
 * number from 1 in order of appearance, and a device is its handle. 0 is unknown.
 */
struct work_key {
    u64 id; /* a name's hash if named, else a handle; a transfer's kind; a graph's capture */
    u64 device;
    u32 context;
    u32 capture; /* if set, the work was recorded into that graph, and has not run */
    u32 thread;  /* only so that threads share no row */
    u32 image;
    u8 api;
    u8 type;
    bool named;
    u8 padding[5];
};

/* The best first. */
enum time_source {
    SOURCE_AGENT,
    SOURCE_POCL,
    SOURCE_PROGRAM, /* its own calls of clGetEventProfilingInfo */
    SOURCE_HOST,    /* the time in a blocking call */
    TIME_SOURCES,
};

#define DEVICE_TIME_SOURCES SOURCE_HOST

#define SMALL_LAUNCH_ITEMS 2560
#define WAVEFRONT_ITEMS 64
#define SMALL_TRANSFER_BYTES 4096

/* Counters come first, so that rows can be added up word by word as far as timed. */
struct work_totals {
    u64 count;
    u64 host_ns;
    u64 sized;
    u64 bytes;
    u64 blocking;
    u64 small;
    u64 odd_groups;
    u64 pageable;
    u64 blocking_in_order;
    u64 delays, delay_ns; /* from the launch to the start */
    u64 doubtful_delays;  /* that may have been another launch's, which leaves the sum right */
    struct durations timed[DEVICE_TIME_SOURCES];
    u64 max_delay_ns;
};

/* HIP's grid counts blocks, and OpenCL's work-items. A size of 0 is unknown. */
struct geometry {
    u64 queue;
    u64 grid[3];
    u32 block[3];
    u32 shared_bytes;
};

/* One launch or transfer. */
struct work {
    struct work_key key;
    struct geometry geometry;
    u64 bytes;
    u64 called_ns;
    u64 call_index; /* among its thread's calls, from 1 */
    u32 tid;        /* 0 if unknown, as is the index then */
    bool sized;
    bool blocking;
    bool pageable;
};

struct shape_key {
    struct work_key key;
    struct geometry geometry;
};

#define LONGEST_KEPT 10

struct longest_key {
    u32 thread;
    u16 source;
    u16 of_transfers;
};

struct longest {
    u64 ns[LONGEST_KEPT];
    struct work work[LONGEST_KEPT];
    u64 least_ns;
};

ALWAYS_INLINE void longest_add(struct longest *kept, const struct work *work, u64 ns)
{
    if (ns <= kept->least_ns)
        return;
    for (u64 i = 0; i < LONGEST_KEPT; i++) {
        if (kept->ns[i] == kept->least_ns) {
            kept->ns[i] = ns;
            kept->work[i] = *work;
            break;
        }
    }
    kept->least_ns = ns;
    for (u64 i = 0; i < LONGEST_KEPT; i++)
        if (kept->ns[i] < kept->least_ns)
            kept->least_ns = kept->ns[i];
}

ALWAYS_INLINE void delay_add(struct work_totals *totals, u64 ns)
{
    totals->delays++;
    totals->delay_ns += ns;
    if (ns > totals->max_delay_ns)
        totals->max_delay_ns = ns;
}

/* An allocation is kept as the aligned power-of-two blocks that make it up. */
struct block_key {
    u32 prefix_bits;
    u32 image;
    u64 big_endian_address;
};

ALWAYS_INLINE struct block_key block_key(u64 address, u32 size_log2, u32 of_image)
{
    return (struct block_key){32 + 64 - size_log2, of_image, __builtin_bswap64(address)};
}

struct gpu_state {
    u32 opencl_contexts;
    u32 hip_submitter; /* HIP's streams wait for one another, so it has one for all of them */
    u32 captures_begun;
    /* An edit can name a node and not its graph, so it spoils every capture begun before it. */
    u32 last_spoiled_capture;
    /* Moves on when memory of unknown extent is freed, since any learned address may be in it. */
    u32 learning_epoch;
    bool has_unexplained_device_memory;
    bool hip_has_one_device;
    bool discarded_memory[GPU_APIS]; /* it went without a release, so what is left is not known */
};

struct address_key {
    u64 address;
    u64 image;
};

struct gpu_object {
    u64 device;
    u64 size; /* 0 if unknown. An image's is that of a pixel */
    u64 name; /* a device's, as a hash */
    u32 context;
    u32 capture;       /* that made a graph */
    int references;    /* the program's, if created */
    u32 submitter;     /* see note_submitter() */
    u32 sent, started; /* a PoCL queue's commands */
    u16 creator;       /* a function's number */
    u8 api;
    u8 type;
    bool created; /* during the run */
    bool in_order;
    bool in_step; /* sent and started count the same commands */
    bool on_pocl;
    bool not_cpu;
};

struct context_key {
    u32 api;
    u32 context;
};

struct context_totals {
    u64 queues, buffers, images;
    u64 allocated_bytes, live_bytes, peak_bytes;
    bool created;
    bool has_unsized_memory;
};

enum evidence_kind {
    EVIDENCE_FAILED_CALL,
    EVIDENCE_WAIT_FOR_ONE_LAUNCH,
    EVIDENCE_NEEDLESS_WAIT,
    EVIDENCE_REALLOCATION,
};

struct evidence_key {
    u32 thread;
    u16 kind;
    u16 function;
    s64 status; /* 0 if a failed call gave none */
};

enum range_kind {
    RANGE_NESTED,
    RANGE_STARTED,
    RANGE_MARK,
};

/* A path is a hash of a range's name and kind, and of the path around it. */
struct range_key {
    u64 path;
    u64 thread;
};

struct range_totals {
    u64 name;
    u64 parent;
    u64 count;
    u64 total_ns;
    u64 launches;
    u32 kind;
};

struct open_range {
    u64 path;
    u64 parent;
    u64 start_ns;
};

struct timer_key {
    u64 caller;
    u32 image;
    u32 thread;
};

struct timer_totals {
    u64 count;
    u64 ns;
};

#define STACK_PAGE_SIZE 4096
#define CALLEE_SAVED_REGISTERS 6

/* Followed by the stack's pages, from the one that holds sp. */
struct stack_sample {
    u64 sp;
    u64 callee_saved[CALLEE_SAVED_REGISTERS]; /* rbx, rbp, r12 to r15 */
    u32 image;
    u16 function;
    u16 pages;
};
