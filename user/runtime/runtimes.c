#include "runtime/runtime.h"

const struct runtime *const runtimes[] = {
    &loader_runtime, &opencl_runtime, &pocl_runtime, &hip_runtime, &tbb_runtime, NULL,
};

const struct runtime *runtime_of_api(enum gpu_api api)
{
    return api == API_HIP ? &hip_runtime : &opencl_runtime;
}
