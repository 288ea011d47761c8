/* A library that passes for OpenCL. */

int clFinish(void *queue)
{
    return queue ? 0 : -1;
}

int clEnqueueNDRangeKernel(void)
{
    return -1;
}
