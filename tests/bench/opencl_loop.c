/* Five clSetKernelArg and one tiny launch, with clFinish every 100. Prints the loop's time. */
#include "opencl_setup.h"

#define ARGUMENTS 5

static void run(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, long iterations)
{
    const size_t one = 1;

    for (int i = 1; i <= iterations; i++) {
        clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
        for (int argument = 1; argument < ARGUMENTS; argument++)
            clSetKernelArg(kernel, argument, sizeof(i), &i);
        REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
        if (i % 100 == 0)
            clFinish(queue);
    }
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    set_up_opencl("kernel void tiny(global int *o, int a, int b, int c, int d)"
                  "{ o[0] = a + b + c + d; }");

    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "tiny", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, sizeof(int), NULL, NULL);

    run(queue, kernel, buffer, 2000);
    await_go();

    long long start_ns = now_ns();

    run(queue, kernel, buffer, strtol(argv[1], NULL, 10));
    printf("elapsed %lld\n", now_ns() - start_ns);
    await_go();
    return 0;
}
