/* Plans a probe on every export of a C API, from a table of the calls that mean more. */
#pragma once

#include "runtime/runtime.h"

struct api_row {
    const char *name;
    struct api_call call;
};

struct api_table {
    enum gpu_api api;
    const char *export_pattern; /* a regular expression, for the demangled name */
    const char *variant_suffix; /* a name with this ending takes the row of the name without */
    const struct api_row *rows;
    size_t row_count;
};

extern const struct api_table opencl_table, hip_table;

void gpu_api_plan(struct planning *planning, const struct api_table *table);
