/* Names of the kernels that a program registered with HIP before bpfprof was watching. */
#pragma once

#include "target/process.h"

struct hip_stubs;

struct hip_stubs *hip_stubs_new(const struct process *process);
void hip_stubs_free(struct hip_stubs *stubs);

/* The mangled name for the handle that a launch passed, or null. */
const char *hip_stubs_name(struct hip_stubs *stubs, uint32_t image, uint64_t handle);
