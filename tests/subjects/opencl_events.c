/* Commands on a profiling queue, whose times it asks for and prints. Takes the work in a kernel. */
#include "opencl_setup.h"

#define BYTES (32 << 20)

static cl_command_queue queue;

static cl_ulong time_of(cl_event event, cl_profiling_info which)
{
    cl_ulong ns;

    REQUIRE(!clGetEventProfilingInfo(event, which, sizeof(ns), &ns, NULL));
    return ns;
}

/* Holds a second reference for a while, and asks twice. */
static void report_time(const char *name, cl_event event)
{
    clRetainEvent(event);
    clReleaseEvent(event);
    REQUIRE(!clFinish(queue));
    time_of(event, CL_PROFILING_COMMAND_END);
    printf("device %s %lu\n", name,
           time_of(event, CL_PROFILING_COMMAND_END) - time_of(event, CL_PROFILING_COMMAND_START));
    clReleaseEvent(event);
}

static void launch(cl_kernel kernel, const char *name, cl_event *event)
{
    const size_t one = 1;

    REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, event));
    note_launch(name);
}

static cl_kernel new_kernel(const char *name, cl_mem buffer, int steps)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);

    clSetKernelArg(kernel, 0, sizeof(buffer), &buffer);
    clSetKernelArg(kernel, 1, sizeof(steps), &steps);
    return kernel;
}

#define SPIN(name)                                                                                 \
    "kernel void " name "(global uint *a, int steps)"                                              \
    "{ uint x = a[0]; while (steps--) x = x * x + 7; a[0] = x; }"

int main(int argc, char **argv)
{
    static char host[BYTES];
    cl_event event;

    REQUIRE(argc == 2);
    set_up_opencl(SPIN("early") SPIN("asked") SPIN("unasked"));
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, NULL);

    int steps = (int)strtol(argv[1], NULL, 10);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, host, NULL);
    cl_kernel early = new_kernel("early", buffer, steps);

    printf("handle %p\n", (void *)early);
    await_go();

    cl_kernel asked = new_kernel("asked", buffer, 3 * steps);
    cl_kernel unasked = new_kernel("unasked", buffer, steps);

    for (int i = 0; i < 37; i++) {
        launch(early, "early", &event);
        report_time("early", event);
        launch(asked, "asked", i % 2 ? NULL : &event);
        if (i % 2 == 0)
            report_time("asked", event);
        REQUIRE(!clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, BYTES, host, 0, NULL, &event));
        report_time("write", event);

        /* The marker's event takes the address of the launch's, which was never asked about. */
        launch(unasked, "unasked", &event);
        clFinish(queue);
        clReleaseEvent(event);
        REQUIRE(!clEnqueueMarkerWithWaitList(queue, 0, NULL, &event));
        report_time("marker", event);
    }
    return 0;
}
