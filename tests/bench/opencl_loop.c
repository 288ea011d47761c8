/* Five clSetKernelArg and one tiny launch, with clFinish every 100. */
#include "opencl_setup.h"
#include "timed.h"

#define ARGUMENTS 5
#define WARM_UP_TURNS 2000

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem buffer, int turn)
{
    const size_t one = 1;

    clSetKernelArg(kernel, 0, sizeof(cl_mem), &buffer);
    for (int argument = 1; argument < ARGUMENTS; argument++)
        clSetKernelArg(kernel, argument, sizeof(turn), &turn);
    REQUIRE(!clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    if (turn % 100 == 0)
        clFinish(queue);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    set_up_opencl("kernel void tiny(global int *o, int a, int b, int c, int d)"
                  "{ o[0] = a + b + c + d; }");

    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "tiny", NULL);
    cl_mem buffer = clCreateBuffer(context, 0, sizeof(int), NULL, NULL);
    const long turns = number_in(argv[1]);

    for (int turn = 1; turn <= WARM_UP_TURNS; turn++)
        launch(queue, kernel, buffer, turn);
    await_go();
    do
        TIME_TURNS("launch", turns, launch(queue, kernel, buffer, (int)turn));
    while (is_asked_again());
    return 0;
}
