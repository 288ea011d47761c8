/* Launches on a plain queue, in a program that could send it commands past the vendor's table. */
#include "opencl_setup.h"

int main(void)
{
    cl_platform_id platform;

    set_up_opencl("kernel void nothing() {}");
    clGetPlatformIDs(1, &platform, NULL);
    printf("extension %d\n",
           clGetExtensionFunctionAddressForPlatform(platform, "clEnqueueCommandBufferKHR") != NULL);

    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "nothing", NULL);

    await_go();
    for (int i = 0; i < 17; i++)
        REQUIRE(!clEnqueueTask(queue, kernel, 0, NULL, NULL) && !clFinish(queue));
    return 0;
}
