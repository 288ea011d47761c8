/* Known numbers of OpenCL calls, launches and transfers, on threads old and new. */
#include <pthread.h>
#include <string.h>

#include "opencl_setup.h"

#define TEN(text) text text text text text text text text text text
/* Exactly fills two of the pieces in which names are kept. */
#define LONG_NAME "long_" TEN("abcdefghijkl") "xyz"
#define KERNELS 3
#define BUFFER_SIZE 8192

static const char *const names[KERNELS] = {"scale", "offset", LONG_NAME};
static const char source[] = "kernel void scale(global int *a) { a[0] *= 3; }"
                             "kernel void offset(global int *a) { a[0] += 1; }"
                             "kernel void " LONG_NAME "(global int *a) { a[0] = 0; }";
static cl_mem buffers[2];
static cl_kernel early_kernels[KERNELS];
static pthread_barrier_t go;

static cl_command_queue new_queue(void)
{
    return CALL(clCreateCommandQueue, context, device, 0, NULL);
}

static void launch(cl_command_queue queue, cl_kernel kernel, const char *name, int times)
{
    const size_t one = 1;

    for (int i = 0; i < times; i++) {
        REQUIRE(!CALL(clSetKernelArg, kernel, 0, sizeof(cl_mem), &buffers[0]));
        REQUIRE(!CALL(clEnqueueNDRangeKernel, queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
        note_launch(name);
    }
    REQUIRE(!CALL(clFinish, queue));
}

static void *old_thread(void *unused)
{
    pthread_barrier_wait(&go);
    launch(new_queue(), early_kernels[0], names[0], 1009);
    return NULL;
}

/* The allocator hands the same addresses to kernels of other names, by three routes. */
static void *reuse_handles(void *unused)
{
    cl_command_queue queue = new_queue();
    cl_kernel kernels[KERNELS];

    for (int i = 0; i < 31; i++) {
        cl_kernel kernel = CALL(clCreateKernel, program, names[i % KERNELS], NULL);
        cl_kernel clone = CALL(clCloneKernel, kernel, NULL);

        launch(queue, kernel, names[i % KERNELS], 2);
        launch(queue, clone, names[i % KERNELS], 3);
        CALL(clReleaseKernel, kernel);
        CALL(clReleaseKernel, clone);
        REQUIRE(!CALL(clCreateKernelsInProgram, program, KERNELS, kernels, NULL));
        for (int k = 0; k < KERNELS; k++) {
            char name[sizeof(LONG_NAME)];

            CALL(clGetKernelInfo, kernels[k], CL_KERNEL_FUNCTION_NAME, sizeof(name), name, NULL);
            launch(queue, kernels[k], name, k + 1);
            CALL(clReleaseKernel, kernels[k]);
        }
    }
    return NULL;
}

static void *transfer(void *unused)
{
    static char host[BUFFER_SIZE];
    const size_t origin[3] = {0}, region[3] = {13, 7, 3};
    cl_command_queue queue = new_queue();
    cl_mem a = buffers[1], b = CALL(clCreateBuffer, context, 0, BUFFER_SIZE, NULL, NULL);

    for (int i = 0; i < 17; i++) {
        REQUIRE(!CALL(clEnqueueWriteBuffer, queue, a, CL_TRUE, 0, 4001, host, 0, NULL, NULL));
        note_transfer("write", 4001);
        REQUIRE(!CALL(clEnqueueWriteBufferRect, queue, a, CL_TRUE, origin, origin, region, 0, 0, 0,
                      0, host, 0, NULL, NULL));
        note_transfer("write", region[0] * region[1] * region[2]);
        REQUIRE(!CALL(clEnqueueReadBuffer, queue, a, i % 2, 8, 2003, host, 0, NULL, NULL));
        note_transfer("read", 2003);
        REQUIRE(!CALL(clEnqueueCopyBuffer, queue, a, b, 1, 2, 1013, 0, NULL, NULL));
        note_transfer("copy", 1013);
        REQUIRE(!CALL(clEnqueueFillBuffer, queue, b, host, 1, 0, 509, 0, NULL, NULL));
        note_transfer("fill", 509);

        void *mapped =
            CALL(clEnqueueMapBuffer, queue, b, CL_TRUE, CL_MAP_READ, 0, 251, 0, NULL, NULL, NULL);

        note_transfer("map", 251);
        REQUIRE(!CALL(clEnqueueUnmapMemObject, queue, b, mapped, 0, NULL, NULL));
    }
    /* Calls that fail are calls, but neither launches nor transfers. */
    REQUIRE(CALL(clEnqueueReadBuffer, queue, a, CL_TRUE, BUFFER_SIZE, 1, host, 0, NULL, NULL));
    REQUIRE(
        CALL(clEnqueueNDRangeKernel, queue, early_kernels[1], 0, NULL, NULL, NULL, 0, NULL, NULL));
    REQUIRE(!CALL(clFinish, queue));
    return NULL;
}

int main(void)
{
    pthread_t threads[3];

    set_up_opencl(source);
    for (int i = 0; i < 2; i++)
        buffers[i] = clCreateBuffer(context, 0, BUFFER_SIZE, NULL, NULL);
    for (int i = 0; i < KERNELS; i++)
        early_kernels[i] = clCreateKernel(program, names[i], NULL);
    pthread_barrier_init(&go, NULL, 2);
    pthread_create(&threads[0], NULL, old_thread, NULL);

    await_go();
    pthread_barrier_wait(&go);
    pthread_create(&threads[1], NULL, reuse_handles, NULL);
    pthread_create(&threads[2], NULL, transfer, NULL);

    cl_command_queue queue = new_queue();

    launch(queue, early_kernels[2], names[2], 211);
    REQUIRE(!CALL(clEnqueueTask, queue, early_kernels[2], 0, NULL, NULL));
    note_launch(names[2]);
    REQUIRE(!CALL(clFinish, queue));
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
