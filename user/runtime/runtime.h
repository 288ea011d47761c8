/* What bpfprof knows of a runtime. Each has a file here and a row in runtimes.c. */
#pragma once

#include "probe/plan.h"

/* The work of planning one object. */
struct planning {
    const struct object *object;
    const GArray *exports; /* struct symbol */
    struct catalog *catalog;
    GArray *sites;       /* struct site */
    GPtrArray *problems; /* a sentence for each thing that gets no probe */
};

enum runtime_kind {
    RUNTIME_GPU_API,
    RUNTIME_SCHEDULER,
    RUNTIME_LOADER,
};

struct runtime {
    const char *id; /* in profiles */
    const char *title;
    enum runtime_kind kind;
    const char *marker; /* an object that exports this holds the runtime, whatever its name */
    void (*plan)(struct planning *planning);
};

extern const struct runtime opencl_runtime, hip_runtime, tbb_runtime, loader_runtime;

/* Ends with null. */
extern const struct runtime *const runtimes[];

const struct runtime *runtime_of_api(enum gpu_api api);
