/* A context and a built program on the first OpenCL device. */
#pragma once

#define CL_TARGET_OPENCL_VERSION 220
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#include <CL/cl.h>

#include "subject.h"

static cl_device_id device;
static cl_context context;
static cl_program program;

static inline void set_up_opencl(const char *source)
{
    cl_platform_id platform;

    REQUIRE(clGetPlatformIDs(1, &platform, NULL) == CL_SUCCESS);
    REQUIRE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL) == CL_SUCCESS);
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    REQUIRE(clBuildProgram(program, 1, &device, NULL, NULL, NULL) == CL_SUCCESS);
}
