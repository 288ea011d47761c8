/* What the BPF side tells user space about the target's descendants and threads. */
#pragma once

#include "map_layouts.h"

/* Of a process, by its id in bpfprof's PID namespace. */
enum mark {
    MARK_HELD = 1, /* at some time */
    MARK_TRACED,   /* it has a tracer, which sees its new code */
    MARK_WORKING,  /* and that has probes, which a forked child needs too */
};

/* The size tells a file from what was later written over it. */
struct file_identity {
    u64 inode, size;
    u32 device, generation;
};

enum file_verdict {
    FILE_NOT_JUDGED,
    FILE_IS_DULL,
    FILE_NEEDS_PROBES,
};

enum descendant_reason {
    DESCENDANT_EXISTS, /* since before the run */
    DESCENDANT_FORKED, /* with a copy of probed code */
    DESCENDANT_RUNS_FILE,
};

/* A process that may need a tracer. */
struct descendant_news {
    struct file_identity file;
    u64 address; /* in that file's code */
    u32 pid;
    u8 reason;
    bool held; /* it was sent SIGSTOP, and waits for SIGCONT */
};

#define RUNTIME_LOADS_KEPT 64

/* User space is woken once for so many. */
#define ENDED_THREADS_IN_BATCH 1024

struct ended_thread {
    struct thread_identity identity; /* as in the table of thread times */
    u32 serial;
    bool has_serial; /* not if it met no probe, or died inside a call */
};
