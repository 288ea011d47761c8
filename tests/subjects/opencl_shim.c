/* A preloaded library that exports part of OpenCL and passes the calls on, as tracers do. */
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl.h>
#include <dlfcn.h>

#define NEXT(function) ((__typeof__(&(function)))dlsym(RTLD_NEXT, #function))

/* A tail call: both returns happen at once. */
cl_int clFinish(cl_command_queue command_queue)
{
    return NEXT(clFinish)(command_queue);
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, cl_uint num_events_in_wait_list,
                              const cl_event *event_wait_list, cl_event *event)
{
    volatile cl_int status = NEXT(clEnqueueNDRangeKernel)(
        command_queue, kernel, work_dim, global_work_offset, global_work_size, local_work_size,
        num_events_in_wait_list, event_wait_list, event);

    return status;
}
