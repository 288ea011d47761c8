/* Preloaded into a real program, notes its launches and transfers in the file "truth". */
#define CL_TARGET_OPENCL_VERSION 220
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>

#define REAL(function)                                                                             \
    ((__typeof__(&(function)))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), #function))
#define EVENTS cl_uint num_events_in_wait_list, const cl_event *event_wait_list, cl_event *event
#define PASS_EVENTS num_events_in_wait_list, event_wait_list, event

static FILE *truth;

__attribute__((constructor)) static void open_truth(void)
{
    truth = fopen("truth", "ae");
    if (truth)
        setlinebuf(truth);
}

static cl_int noted(const char *kind, size_t bytes, cl_int status)
{
    if (status == CL_SUCCESS)
        fprintf(truth, "transfer %s %zu\n", kind, bytes);
    return status;
}

static size_t image_bytes(cl_mem image, const size_t *region)
{
    size_t pixel = 0;

    REAL(clGetImageInfo)(image, CL_IMAGE_ELEMENT_SIZE, sizeof(pixel), &pixel, NULL);
    return pixel * region[0] * region[1] * region[2];
}

cl_int clEnqueueNDRangeKernel(cl_command_queue command_queue, cl_kernel kernel, cl_uint work_dim,
                              const size_t *global_work_offset, const size_t *global_work_size,
                              const size_t *local_work_size, EVENTS)
{
    cl_int status =
        REAL(clEnqueueNDRangeKernel)(command_queue, kernel, work_dim, global_work_offset,
                                     global_work_size, local_work_size, PASS_EVENTS);
    char name[256];

    if (!status &&
        !REAL(clGetKernelInfo)(kernel, CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL))
        fprintf(truth, "launch %s\n", name);
    return status;
}

cl_int clEnqueueWriteBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_write,
                            size_t offset, size_t size, const void *ptr, EVENTS)
{
    return noted("write", size,
                 REAL(clEnqueueWriteBuffer)(command_queue, buffer, blocking_write, offset, size,
                                            ptr, PASS_EVENTS));
}

cl_int clEnqueueReadBuffer(cl_command_queue command_queue, cl_mem buffer, cl_bool blocking_read,
                           size_t offset, size_t size, void *ptr, EVENTS)
{
    return noted("read", size,
                 REAL(clEnqueueReadBuffer)(command_queue, buffer, blocking_read, offset, size, ptr,
                                           PASS_EVENTS));
}

cl_int clEnqueueWriteImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_write,
                           const size_t *origin, const size_t *region, size_t input_row_pitch,
                           size_t input_slice_pitch, const void *ptr, EVENTS)
{
    return noted("write", image_bytes(image, region),
                 REAL(clEnqueueWriteImage)(command_queue, image, blocking_write, origin, region,
                                           input_row_pitch, input_slice_pitch, ptr, PASS_EVENTS));
}

cl_int clEnqueueReadImage(cl_command_queue command_queue, cl_mem image, cl_bool blocking_read,
                          const size_t *origin, const size_t *region, size_t row_pitch,
                          size_t slice_pitch, void *ptr, EVENTS)
{
    return noted("read", image_bytes(image, region),
                 REAL(clEnqueueReadImage)(command_queue, image, blocking_read, origin, region,
                                          row_pitch, slice_pitch, ptr, PASS_EVENTS));
}
