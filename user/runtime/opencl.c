/* OpenCL, probed in the ICD loader or in whatever else exports the API. */
#include "runtime/gpu_api.h"

#define LAUNCH .role = ROLE_LAUNCH, .handle_type = HANDLE_CL_KERNEL
#define ALLOCATE .role = ROLE_ALLOCATE
#define TRANSFER(kind) .role = ROLE_TRANSFER, .transfer_kind = TRANSFER_##kind
#define SIZE(slot) .subject = (slot)
#define REGION(slot) .subject = (slot), .region = true
#define RETURNS_POINTER .result = RESULT_POINTER

/* An image's bytes depend on its format, which the call does not give. */
static const struct api_row rows[] = {
    {"clEnqueueNDRangeKernel", {LAUNCH, .subject = 2, .out = 9}},
    {"clEnqueueTask", {LAUNCH, .subject = 2, .out = 5}},

    {"clCreateKernel", {.role = ROLE_CREATE_KERNEL, .detail = 2, RETURNS_POINTER}},
    {"clCloneKernel", {.role = ROLE_CREATE_KERNEL, RETURNS_POINTER}},
    {"clCreateKernelsInProgram", {.role = ROLE_CREATE_KERNELS, .subject = 3, .detail = 2}},

    {"clRetainEvent", {.role = ROLE_RETAIN_EVENT, .subject = 1}},
    {"clReleaseEvent", {.role = ROLE_RELEASE_EVENT, .subject = 1}},
    {"clGetEventProfilingInfo", {.role = ROLE_ASK_EVENT_TIME, .subject = 1, .detail = 2, .out = 4}},

    {"clCreateBuffer", {ALLOCATE}},
    {"clCreateBufferWithProperties", {ALLOCATE}},
    {"clCreateImage", {ALLOCATE}},
    {"clCreateImage2D", {ALLOCATE}},
    {"clCreateImage3D", {ALLOCATE}},
    {"clCreateImageWithProperties", {ALLOCATE}},
    {"clCreatePipe", {ALLOCATE}},
    {"clSVMAlloc", {ALLOCATE}},

    {"clEnqueueWriteBuffer", {TRANSFER(WRITE), SIZE(5), .blocking = 3, .out = 9}},
    {"clEnqueueWriteBufferRect", {TRANSFER(WRITE), REGION(6), .blocking = 3, .out = 14}},
    {"clEnqueueWriteImage", {TRANSFER(WRITE), .blocking = 3, .out = 11}},
    {"clEnqueueReadBuffer", {TRANSFER(READ), SIZE(5), .blocking = 3, .out = 9}},
    {"clEnqueueReadBufferRect", {TRANSFER(READ), REGION(6), .blocking = 3, .out = 14}},
    {"clEnqueueReadImage", {TRANSFER(READ), .blocking = 3, .out = 11}},
    {"clEnqueueCopyBuffer", {TRANSFER(COPY), SIZE(6), .out = 9}},
    {"clEnqueueCopyBufferRect", {TRANSFER(COPY), REGION(6), .out = 13}},
    {"clEnqueueCopyImage", {TRANSFER(COPY), .out = 9}},
    {"clEnqueueCopyImageToBuffer", {TRANSFER(COPY), .out = 9}},
    {"clEnqueueCopyBufferToImage", {TRANSFER(COPY), .out = 9}},
    {"clEnqueueFillBuffer", {TRANSFER(FILL), SIZE(6), .out = 9}},
    {"clEnqueueFillImage", {TRANSFER(FILL), .out = 8}},
    {"clEnqueueMapBuffer", {TRANSFER(MAP), SIZE(6), .blocking = 3, RETURNS_POINTER, .out = 9}},
    {"clEnqueueMapImage", {TRANSFER(MAP), .blocking = 3, RETURNS_POINTER, .out = 11}},
    {"clEnqueueSVMMemcpy", {TRANSFER(UNKNOWN), SIZE(5), .blocking = 2, .out = 8}},
    {"clEnqueueSVMMemFill", {TRANSFER(FILL), SIZE(5), .out = 8}},
    {"clEnqueueSVMMap", {TRANSFER(MAP), SIZE(5), .blocking = 2, .out = 8}},
};

const struct api_table opencl_table = {
    API_OPENCL, "^cl[A-Z]\\w*$", NULL, rows, G_N_ELEMENTS(rows),
};

static void plan_opencl(struct planning *planning)
{
    gpu_api_plan(planning, &opencl_table);
}

const struct runtime opencl_runtime = {
    "opencl", "OpenCL", RUNTIME_GPU_API, "clEnqueueNDRangeKernel", plan_opencl,
};
