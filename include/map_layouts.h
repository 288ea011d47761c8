/* Keys, values and cookies that the BPF side shares with user space. */
#pragma once

#include "call_layouts.h"
#include "cookies.h"
#include "event_log.h"
#include "gpu_layouts.h"
#include "histogram.h"
#include "losses.h"
#include "scheduler_layouts.h"

#define THREAD_NAME_SIZE 16
#define MAX_CALL_SITES 65535
#define MAX_DEVICE_PATHS 4096
#define MAX_RUNTIME_MARKERS 16

/* A thread id can be reused, and exec starts a new program ("image") in the same thread. */
struct thread_identity {
    u64 start_time;
    u32 tid;
    u32 image;
};

/* Of the call being entered. Here because the BPF stack has no room. */
struct entry_registers {
    u64 slots[REGISTER_SLOTS];
    u64 sp;
    u64 callee_saved[CALLEE_SAVED_REGISTERS];
};

/* The way from a probe in HIP to the calling thread's device, or zeroes. */
struct device_path {
    int to_offset;  /* from the probe to a word that holds an offset from the thread pointer */
    int to_pointer; /* from where that leads to the pointer to the device */
    int to_id;      /* within the device */
};

/* A call that has a role, from its entry to its return. */
struct command {
    u64 slots[SLOTS];
    struct api_call call;
    struct work work;
    u64 caller;
    u64 called_ns;
    u64 result;
    u64 host_ns;
    u32 thread;
    u16 function;
    bool sent_to_pocl;
};

/* A power of two. */
#define MAX_OPEN_COMMANDS 4

/* What a thread's earlier calls leave for its later ones. */
struct thread_history {
    struct geometry configured;
    u64 calls;
    u64 idle_queue; /* that its last call waited for */
    u64 freed_size;
    u64 range_path;
    u32 range_depth;
    u32 launches_since_wait;
    u32 device;
    u32 tid;
};

struct taken_hit {
    u64 ip;
    u16 subject;
    u8 generation;
};

/* Lives as long as its thread, and longer only if the thread died inside a call. */
struct live_thread {
    u32 serial;
    bool has_died;
    u32 fibers;    /* to which it has given an id */
    u64 stack_top; /* both 0 on a process's first stack, which grows */
    u64 stack_bottom;
    u64 probe_ns, active_probe_ns; /* what the probes have cost it, and that outside pauses */
    u64 off_cpu_ns;                /* in the switches that are over */
    u64 switched_out_ns;           /* 0 while it runs, or if switches are not watched */
    u64 handler_start_ns;
    u64 loop_turns;
    struct clocks clocks; /* at the event being handled */
    struct clocks latest; /* at its death, or when user space last asked */
    struct taken_hit taken;
    struct entry_registers registers;
    struct thread_history history;
    struct command commands[MAX_OPEN_COMMANDS];
    struct call_stack stack;
};

/* Keyed by the thread's serial; outlives the thread. */
struct thread_totals {
    u32 tid;
    u32 max_depth;
    char name[THREAD_NAME_SIZE];
    u64 max_stack_bytes, touched_stack_bytes;
    u64 stack_top, stack_limit;
    u64 probe_ns;
    u64 calls;
    u64 launches;
    u64 allocation_ns;
    u64 steals;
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

/* The pieces go up to the first that is not full, and are padded with zeroes. */
ALWAYS_INLINE u64 hash_name_piece(u64 hash, const u64 *words)
{
    for (u32 i = 0; i < NAME_PIECE_SIZE / sizeof(u64); i++) {
        hash = (hash ^ words[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    return hash;
}

/* The target has mapped new code. */
struct mapping_event {
    u32 image;
    bool by_loader; /* and not by exec */
    bool held;      /* it was sent SIGSTOP, and waits for SIGCONT */
};

/* What the kernel's scheduler has counted for a thread. */
struct thread_counters {
    u64 at_ns;
    u64 cpu_ns;
    u64 runnable_ns;
    u64 voluntary_switches, involuntary_switches, migrations;
};

struct thread_times {
    struct thread_counters first, last;
    char name[THREAD_NAME_SIZE];
    u32 tid;
};

enum reading {
    READ_SO_FAR,
    READ_AT_RESUME, /* or at the start: all since the last reading is left out */
};

#define CPU_MASK_WORDS 128

enum gate_state {
    GATE_OPEN,
    GATE_ARMED,
    GATE_HOLDING,
};

struct gate {
    u64 sp; /* of the thread that is held, at its probe */
    u32 tid;
    u32 state;
    bool was_passed; /* by another thread, in the meantime */
};

struct agent_controls {
    u64 code_start, code_size;
    struct gate gates[GPU_APIS];
    bool has_opencl, has_hip;
};
