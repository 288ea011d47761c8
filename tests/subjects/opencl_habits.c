/* The same work with good habits, or with the bad one that is named. */
#include <string.h>

#include "opencl_setup.h"

#define BYTES 8192

static const char *habit;

static int has(const char *name)
{
    return strcmp(habit, name) == 0;
}

int main(int argc, char **argv)
{
    static char host[BYTES];
    const size_t one = 1;

    REQUIRE(argc == 2);
    habit = argv[1];
    set_up_opencl("kernel void advance(global int *a) { a[0]++; }");

    /* These are never released, but were not seen to be created. */
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_kernel kernel = clCreateKernel(program, "advance", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    await_go();

    cl_mem scratch = clCreateBuffer(context, 0, BYTES, NULL, NULL);

    clRetainMemObject(scratch);
    clReleaseMemObject(scratch);
    for (int i = 0; i < 101; i++) {
        cl_event event;

        if (has("allocation_in_loop")) {
            clReleaseMemObject(scratch);
            scratch = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        }
        if (has("failed_calls"))
            clCreateBuffer(context, 0, 0, NULL, &(cl_int){0});
        if (has("deprecated_calls"))
            clEnqueueBarrier(queue);
        clEnqueueWriteBuffer(queue, buffer, has("blocking_writes"), 0,
                             has("tiny_transfers") ? 8 : BYTES, host, 0, NULL, &event);
        if (!has("leaked_objects"))
            clReleaseEvent(event);
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
        for (int k = 0; k < (has("wait_after_every_launch") ? 1 : 3); k++)
            clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
        if (has("needless_waits"))
            clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, host, 0, NULL, NULL);
        clFinish(queue);
    }
    clReleaseMemObject(scratch);
    return 0;
}
