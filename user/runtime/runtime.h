/* What bpfprof knows of a runtime. Each has a file here and a row in runtimes.c. */
#pragma once

#include "probe/entry_site.h"
#include "probe/plan.h"

/* The work of planning one object. */
struct planning {
    const struct object *object;
    const GArray *exports; /* struct symbol */
    struct catalog *catalog;
    GArray *sites;       /* struct site */
    GPtrArray *problems; /* a sentence for each thing that gets no probe */
};

/* Fills in where a site at a function's entry goes, or notes the problem. */
bool plan_entry(struct planning *planning, const struct symbol *function, struct entry_needs needs,
                struct site *site, int *followed_slot);

enum runtime_kind {
    RUNTIME_GPU_API,
    RUNTIME_GPU_DRIVER,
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

extern const struct runtime opencl_runtime, pocl_runtime, hip_runtime, roctx_runtime, tbb_runtime,
    loader_runtime;

/* Ends with null. */
extern const struct runtime *const runtimes[];

const struct runtime *runtime_of_api(enum gpu_api api);
