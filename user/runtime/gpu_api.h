/* Plans a probe on every export of a C API, from a table of the calls that mean more. */
#pragma once

#include "runtime/runtime.h"

struct status_name {
    int status;
    const char *name;
};

struct api_row {
    const char *name; /* or a glob; the last row that matches counts */
    struct api_call call;
};

struct api_table {
    enum gpu_api api;
    const char *export_pattern; /* a regular expression, for the demangled name */
    const char *status_pattern; /* the functions that return a status; these three may be null */
    const char *inert_pattern;
    const char *deprecated_pattern;
    void (*note_agents_part)(const char *name, struct api_call *call); /* may be null */
    const char *variant_suffix; /* a name with this ending takes the row of the name without */
    const struct api_row *rows;
    size_t row_count;
};

extern const struct api_table opencl_table, hip_table, roctx_table;
extern const struct status_name opencl_statuses[], hip_statuses[];

struct api_call gpu_api_meaning(const struct api_table *table, const char *name);

/* Null if it is not known. */
const char *gpu_api_status_name(enum gpu_api api, int64_t status);

void gpu_api_plan(struct planning *planning, const struct api_table *table);
