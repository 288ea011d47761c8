/* Keys, values and cookies that the BPF side shares with user space. */
#pragma once

#include "api_call.h"
#include "call_stats.h"
#include "histogram.h"
#include "losses.h"

#define MAX_FUNCTIONS 4096
#define MAX_CALL_SITES 65535
#define MAX_RUNTIME_MARKERS 8

/* A thread id can be reused, and exec starts a new program ("image") in the same thread. */
struct thread_identity {
    u64 start_time;
    u32 tid;
    u32 image;
};

/* Lives as long as its thread, and longer only if the thread died inside a call. */
struct live_thread {
    u32 serial;
    u64 died_ns;
    u64 stack_top; /* both 0 on a process's first stack, which grows */
    u64 stack_bottom;
    struct shadow_stack stack;
};

/* Keyed by the thread's serial; outlives the thread. */
struct thread_totals {
    u32 tid;
    u32 max_depth;
    char name[16];
    u64 max_stack_bytes;
    u64 calls;
    u64 launches;
    u64 allocation_ns;
    u64 steals;
    u64 failed_steals;
};

struct call_key {
    u32 thread;
    u16 function;
    u16 histogram_row; /* 0 in the map of call_stats */
};

struct launch_key {
    u64 id; /* the name's hash if named, else the handle */
    u32 thread;
    u16 image;
    u8 handle_type;
    bool named;
};

struct launch_totals {
    u64 launches;
    u64 host_ns;
};

/* Names are stored in pieces, once each, so that memory follows their real length. */
#define NAME_PIECE_SIZE 64
#define MAX_NAME_PIECES 256

struct name_key {
    u64 hash;
    u64 piece;
};

struct name_piece {
    char text[NAME_PIECE_SIZE];
};

struct transfer_key {
    u32 thread;
    u16 api;
    u16 kind;
};

struct transfer_totals {
    u64 count;
    u64 sized;
    u64 blocking;
    u64 bytes;
    u64 host_ns;
};

enum device_row {
    DEVICE_ROW_NAMED_KERNEL, /* the id is the name's hash */
    DEVICE_ROW_KERNEL,       /* the id is the handle */
    DEVICE_ROW_TRANSFER,     /* the id is the kind */
};

enum device_time_source {
    SOURCE_POCL,
    SOURCE_PROGRAM, /* its own calls of clGetEventProfilingInfo */
    DEVICE_TIME_SOURCES,
};

struct device_key {
    u64 id;
    u32 thread;
    u16 row;
    u16 source;
};

struct device_totals {
    u64 commands;
    u64 ns;
};

/* The target has mapped new code. */
struct mapping_event {
    u32 image;
    bool by_loader; /* and not by exec */
    bool held;      /* it was sent SIGSTOP, and waits for SIGCONT */
};

#define CALL_COOKIE(function, site) ((u64)(site) << 16 | (function))
#define COOKIE_FUNCTION(cookie) ((u16)(cookie))
#define COOKIE_SITE(cookie) ((u16)((cookie) >> 16))

/* A steal probe sits on a conditional jump; its cookie says what each value of ZF means. */
enum steal_outcome {
    STEAL_UNDECIDED,
    STEAL_SUCCEEDED,
    STEAL_FAILED,
};

#define STEAL_COOKIE(if_zero, otherwise) ((u64)(if_zero) << 8 | (otherwise))
#define COOKIE_OUTCOME(cookie, zero) ((u8)((zero) ? (cookie) >> 8 : (cookie)))

enum event_change {
    EVENT_STARTS,
    EVENT_ENDS,
};

#define EVENT_COOKIE(change, slot) ((u64)(change) << 8 | (slot))
#define COOKIE_EVENT_CHANGE(cookie) ((u8)((cookie) >> 8))
#define COOKIE_EVENT_SLOT(cookie) ((u8)(cookie))
