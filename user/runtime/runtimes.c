#include "runtime/runtime.h"

const struct runtime *const runtimes[] = {
    &loader_runtime, &opencl_runtime,    &pocl_runtime,      &hip_runtime,   &roctx_runtime,
    &tbb_runtime,    &libomp_runtime,    &libgomp_runtime,   &rayon_runtime, &go_runtime,
    &custom_runtime, &functions_runtime, &unwinders_runtime, NULL,
};

const struct runtime *runtime_of_api(enum gpu_api api)
{
    static const struct runtime *const by_api[GPU_APIS] = {&opencl_runtime, &hip_runtime,
                                                           &roctx_runtime};

    return by_api[api];
}
