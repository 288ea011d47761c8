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

enum time_source {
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
    struct durations timed[DEVICE_TIME_SOURCES];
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
