/* What bpfprof knows of a runtime. Each has a file here and a row in runtimes.c. */
#pragma once

#include "probe/plan.h"
#include "runtime/wishes.h"

/* The figures that a scheduler's probes give. */
enum measures {
    MEASURES_STEALS = 1,
    MEASURES_SWAPS = 2,
    MEASURES_TASKS = 4,
    MEASURES_SPAN = 8,
};

/* The work of planning one runtime in one object. */
struct planning {
    const struct runtime *runtime;
    const struct object *object;
    const GArray *exports; /* struct symbol */
    const struct wishes *wishes;
    struct catalog *catalog;
    GArray *sites;       /* struct site */
    GPtrArray *problems; /* a sentence for each thing that gets no probe */
    unsigned measures;
};

/* Yields false. */
G_GNUC_PRINTF(2, 3) bool note_problem(struct planning *planning, const char *format, ...);

/* Fills in where a site at a function's entry goes, or notes the problem. */
bool plan_entry(struct planning *planning, const struct symbol *function, uint32_t fixed_slots,
                struct site *site);

enum runtime_kind {
    RUNTIME_GPU_API,
    RUNTIME_GPU_DRIVER,
    RUNTIME_SCHEDULER,
    RUNTIME_FUNCTIONS,
    RUNTIME_SUPPORT, /* whose probes only keep the others right */
    RUNTIME_LOADER,
};

struct runtime {
    const char *id; /* in profiles */
    const char *title;
    enum runtime_kind kind;
    const char *marker; /* an object that exports this holds the runtime, whatever its name */
    void (*plan)(struct planning *planning);
    bool (*is_hidden_in)(const struct planning *planning); /* may be null, as may the marker */
    enum scheduler scheduler;
};

extern const struct runtime opencl_runtime, pocl_runtime, hip_runtime, roctx_runtime, tbb_runtime,
    libomp_runtime, libgomp_runtime, rayon_runtime, go_runtime, custom_runtime, functions_runtime,
    unwinders_runtime, loader_runtime;

/* Ends with null. */
extern const struct runtime *const runtimes[];

const struct runtime *runtime_of_api(enum gpu_api api);
