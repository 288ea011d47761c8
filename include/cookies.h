/* What a probe is told of its site. */
#pragma once

#include "places.h"

#define MAX_FUNCTIONS 32768
#define METERED_SUBJECTS SUBJECT_RETURN_SITE

/* Numbers past the functions', for what else is counted or throttled. */
enum subject {
    SUBJECT_DEVICE_TIMES = MAX_FUNCTIONS,
    SUBJECT_MIGRATIONS,
    SUBJECT_RETURN_SITE,
    SUBJECT_TICKS,
    SUBJECT_CATCH,
    SUBJECT_UNWINDING,  /* an exception, a panic or a longjmp begins */
    SUBJECT_FIBERS,     /* its entry leaves one fiber, and its exit is in the next */
    SUBJECT_THREAD_END, /* the last moment at which the thread's stack is whole */
    NO_SUBJECT,
};

enum leaving {
    STAYS,
    RETURNS,
    JUMPS_OUT, /* to code whose exits have no probes */
    JUMPS_TO_ENTRY,
};

/* Probes are replaced in groups. While both are in, a hit goes to the newer generation. */
#define GENERATIONS 64

union cookie {
    u64 word;
    struct {
        u32 subject : 16; /* in a scheduler, the first action */
        u32 generation : 6;
        u32 stepped : 1;
        u32 enters : 1;
        u32 leaving : 2;
        u32 is_go : 1;
        u32 condition : 5; /* of the leaving */
        union {
            struct place place; /* of the return address; of a device event, the event */
            int distance;       /* from the loader's hook to its state, or 0 */
            u16 site;           /* of a call whose return the kernel catches */
        };
    };
};

/* By function number. */
struct function_traits {
    bool is_hidden, is_tick, may_tail_call, may_be_throttled;
};

struct meter {
    u64 last_batch_ns;
    u32 hits;
    bool is_off;
};

enum notice_kind {
    NOTICE_THROTTLE,
    NOTICE_RETURN_SITE,
};

/* The BPF side asks for a probe to be taken out, or put in. */
struct notice {
    u64 value; /* a subject, or an address */
    u32 image;
    u32 kind;
};
