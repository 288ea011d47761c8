/* Kernels that hip_counts loads as a module. Short and long names are stored differently. */
#include <hip/hip_runtime.h>

extern "C" __global__ void early()
{
}
extern "C" __global__ void early_with_a_name_too_long_for_a_small_string()
{
}
extern "C" __global__ void late()
{
}
