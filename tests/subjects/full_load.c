/* Two threads make, fill, use and release buffers as fast as they can, until stdin ends. */
#include <pthread.h>
#include <stdatomic.h>

#include "opencl_setup.h"

#define THREADS 2
#define LAUNCHES_IN_ROUND 97

static atomic_bool is_over;
static atomic_long rounds;

static void *work(void *unused)
{
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    const size_t one = 1;

    for (int value = 0; !is_over; rounds++) {
        cl_mem buffer = clCreateBuffer(context, 0, sizeof(value), NULL, NULL);
        cl_kernel kernel = clCreateKernel(program, "add", NULL);

        REQUIRE(
            !clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, sizeof(value), &value, 0, NULL, NULL));
        for (int i = 0; i < LAUNCHES_IN_ROUND; i++)
            REQUIRE(!clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer) &&
                    !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
        REQUIRE(!clFinish(queue) && !clReleaseKernel(kernel) && !clReleaseMemObject(buffer));
    }
    return NULL;
}

int main(void)
{
    pthread_t threads[THREADS];

    set_up_opencl("kernel void add(global int *sum) { ++*sum; }");
    await_go();
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    while (getchar() != EOF)
        continue;
    is_over = 1;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld %ld\n", rounds, rounds * LAUNCHES_IN_ROUND);
    return 0;
}
