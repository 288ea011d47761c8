/* The memory that the agent shares with bpfprof, which trusts nothing that it reads there. */
#pragma once

#include "map_layouts.h"
#include "opencl_slots.h"

#define AGENT_ENTRY "bpfprof_agent_start"

/* The name of its file in memory tells: the start and size of the agent's code, and if it is free.
 */
#define AGENT_GREETING "bpfprof-shared %llx %llx %d"

#define MAX_OPENCL_LOADERS 4
#define MAX_SIDE_DOORS 128
#define SIDE_DOOR_NAME_SIZE 64
#define AGENT_BUCKETS 32768
#define AGENT_LINE_SIZE 64
#define AGENT_LINES (1 << 20)

/* Each has the name and the layout of a BPF map. bpfprof reads them in order, up to `evidence`. */
/* clang-format off */
#define FOR_EACH_AGENT_TABLE(X) \
    X(thread_totals) X(call_paths) X(live_threads) X(frames) X(call_stats) X(histograms) \
    X(names) X(objects) X(contexts) X(work_totals) X(shapes) X(longest) X(evidence) \
    X(open_ticks) X(handles) X(captures) X(allocated_blocks) X(learned_sides) X(program_events) \
    X(timers) X(ranges) X(open_ranges)
/* clang-format on */

#define AS_TABLE_NUMBER(name) TABLE_##name,

enum agent_table {
    FOR_EACH_AGENT_TABLE(AS_TABLE_NUMBER) TABLE_clock_offsets,
    AGENT_TABLES,
};

/* Rows of all tables lie one after another. Each has its key, and then its value, on a word. */
struct agent_row {
    u32 next, next_free; /* lines; line 0 holds no row */
    u16 lines;           /* 0 until the row has been laid out */
    u8 table;
    bool is_live;
    u64 words[];
};

#define WORDS_OF(size) (((size) + sizeof(u64) - 1) / sizeof(u64))

struct wrapped_function {
    struct api_call call;
    u16 number;
    bool is_known;
    bool is_hidden; /* BPF counts its calls, or the user has left it out */
};

/* Whether an extension's function may take a queue. The loader exports those in the table. */
ALWAYS_INLINE bool is_side_door(const char *name)
{
    return __builtin_strncmp(name, "clEnqueue", sizeof("clEnqueue") - 1) == 0 ||
           __builtin_strncmp(name, "clCreateCommandBuffer", sizeof("clCreateCommandBuffer") - 1) ==
               0;
}

struct opencl_orders {
    u64 loaders[MAX_OPENCL_LOADERS]; /* an address in each */
    struct wrapped_function functions[OPENCL_SLOTS];
    /* Extension functions that take a queue, and that the program may call past the table. */
    char side_doors[MAX_SIDE_DOORS][SIDE_DOOR_NAME_SIZE];
    bool calls_may_be_under_way;
};

struct hip_orders {
    u64 callback_slot;
    u64 devices_to_flush;  /* a bit for each */
    u64 stopped_ns;        /* monotonic; 0 until the probes are about to stop */
    bool has_one_callback; /* since 5.3 */
    bool wants_records;
};

enum agent_answer {
    ANSWER_NOT_ASKED,
    ANSWER_AWAITED,
    ANSWER_TAKEN,
    ANSWER_NO_LIBRARY,
    ANSWER_NO_PLATFORM,
    ANSWER_TABLE_LOCKED,
    ANSWER_SLOT_IN_USE,
    ANSWER_DISPLACED,
    ANSWERS,
};

/* The code of an EVENT_UNTIMED. */
enum queue_verdict {
    QUEUE_UNEXAMINED,
    QUEUE_TIMED,
    QUEUE_HAS_ODD_PROPERTIES,
    QUEUE_HAS_SIDE_DOOR,
    QUEUE_TWIN_REFUSED,
    QUEUE_BACKLOGGED,
    QUEUE_VERDICTS,
};

enum agent_ending {
    AGENT_IS_AWAKE,
    AGENT_HAS_FINISHED,
    AGENT_GAVE_UP, /* on a heartbeat that had stopped */
};

enum hip_operation {
    HIP_DISPATCH,
    HIP_COPY,
    HIP_ANY_OPERATION,
};

struct agent_memory {
    /* The lines come first, where they fall on those of the cache. */
    u8 lines[AGENT_LINES][AGENT_LINE_SIZE];
    u64 events_logged;
    struct event events[TIMELINE_LOG_SIZE];
    u64 lost[LOSS_CAUSES];
    struct gpu_state gpu;
    u32 answers[GPU_APIS];
    u32 ending;
    u32 lines_used;
    u32 buckets[AGENT_TABLES][AGENT_BUCKETS];

    /* The rest is bpfprof's to write. */
    u64 pause_state;
    u32 image, log_size;
    u32 first_serial;
    bool counting, from_start, keeps_timeline, ticks_keep_time;
    struct opencl_orders opencl;
    struct hip_orders hip;
    u64 heartbeat;
    u32 must_finish; /* a futex */
    volatile bool holds_caller;
};
