/* OpenCL, probed in the ICD loader or in whatever else exports the API. */
#include "opencl_slots.h"
#include "runtime/gpu_api.h"

#define LAUNCH .role = ROLE_LAUNCH, .kind = WORK_CL_KERNEL, .queue = 1, .subject = 2
#define TRANSFER(of_kind) .role = ROLE_TRANSFER, .kind = TRANSFER_##of_kind, .queue = 1
#define ENQUEUE(event_slot) .role = ROLE_ENQUEUE, .queue = 1, .out = (event_slot)
#define REGION(slot) .size = (slot), .region = true
#define RETURNS_POINTER(error_slot) .result = RESULT_POINTER, .error = (error_slot)
#define CREATE(type, error_slot)                                                                   \
    .role = ROLE_CREATE, .kind = OBJECT_##type, RETURNS_POINTER(error_slot)
#define RETAIN .role = ROLE_RETAIN, .subject = 1
#define RELEASE(type) .role = ROLE_RELEASE, .kind = OBJECT_##type, .subject = 1

static const struct api_row rows[] = {
    {"clEnqueueNDRangeKernel",
     {LAUNCH, .geometry = 3, .geometry_form = GEOMETRY_ND_RANGE, .out = 9}},
    {"clEnqueueTask", {LAUNCH, .geometry_form = GEOMETRY_ONE_ITEM, .out = 5}},
    {"clSetKernelArg", {.role = ROLE_SET_ARGUMENT, .subject = 1, .size = 3, .detail = 4}},

    {"clEnqueueWriteBuffer",
     {TRANSFER(WRITE), .destination = 2, .blocking = 3, .size = 5, .out = 9}},
    {"clEnqueueWriteBufferRect",
     {TRANSFER(WRITE), .destination = 2, .blocking = 3, REGION(6), .out = 14}},
    {"clEnqueueWriteImage", {TRANSFER(WRITE), .image = 2, .blocking = 3, REGION(5), .out = 11}},
    {"clEnqueueReadBuffer", {TRANSFER(READ), .source = 2, .blocking = 3, .size = 5, .out = 9}},
    {"clEnqueueReadBufferRect", {TRANSFER(READ), .source = 2, .blocking = 3, REGION(6), .out = 14}},
    {"clEnqueueReadImage", {TRANSFER(READ), .image = 2, .blocking = 3, REGION(5), .out = 11}},
    {"clEnqueueCopyBuffer", {TRANSFER(COPY), .source = 2, .destination = 3, .size = 6, .out = 9}},
    {"clEnqueueCopyBufferRect",
     {TRANSFER(COPY), .source = 2, .destination = 3, REGION(6), .out = 13}},
    {"clEnqueueCopyImage", {TRANSFER(COPY), .image = 2, .subject = 3, REGION(6), .out = 9}},
    {"clEnqueueCopyImageToBuffer",
     {TRANSFER(COPY), .image = 2, .destination = 3, REGION(5), .out = 9}},
    {"clEnqueueCopyBufferToImage", {TRANSFER(COPY), .source = 2, .image = 3, REGION(6), .out = 9}},
    {"clEnqueueFillBuffer", {TRANSFER(FILL), .destination = 2, .size = 6, .out = 9}},
    {"clEnqueueFillImage", {TRANSFER(FILL), .image = 2, REGION(5), .out = 8}},
    {"clEnqueueMapBuffer",
     {TRANSFER(MAP), .source = 2, .blocking = 3, .size = 6, .out = 9, RETURNS_POINTER(10)}},
    {"clEnqueueMapImage",
     {TRANSFER(MAP), .image = 2, .blocking = 3, REGION(6), .out = 11, RETURNS_POINTER(12)}},
    {"clEnqueueSVMMemcpy",
     {TRANSFER(UNKNOWN), .blocking = 2, .destination = 3, .source = 4, .addresses = true, .size = 5,
      .out = 8}},
    {"clEnqueueSVMMemFill", {TRANSFER(FILL), .size = 5, .out = 8}},
    {"clEnqueueSVMMap", {TRANSFER(MAP), .blocking = 2, .size = 5, .out = 8}},

    {"clEnqueueUnmapMemObject", {ENQUEUE(6)}},
    {"clEnqueueSVMUnmap", {ENQUEUE(5)}},
    {"clEnqueueMigrateMemObjects", {ENQUEUE(7)}},
    {"clEnqueueSVMMigrateMem", {ENQUEUE(8)}},
    {"clEnqueueNativeKernel", {ENQUEUE(10)}},
    {"clEnqueueMarker", {ENQUEUE(2)}},
    {"clEnqueue*WithWaitList", {ENQUEUE(4)}},
    {"clFinish", {.role = ROLE_WAIT, .kind = WAIT_QUEUE, .queue = 1}},
    {"clWaitForEvents", {.role = ROLE_WAIT, .kind = WAIT_EVENT}},

    {"clCreateContext", {CREATE(CONTEXT, 6)}},
    {"clCreateContextFromType", {CREATE(CONTEXT, 5)}},
    {"clCreateCommandQueue", {CREATE(QUEUE, 4), .context = 1, .source = 2, .detail = 3}},
    {"clCreateCommandQueueWithProperties",
     {CREATE(QUEUE, 4), .context = 1, .source = 2, .detail = 3, .region = true}},
    {"clCreateBuffer", {CREATE(BUFFER, 5), .context = 1, .size = 3}},
    {"clCreateBufferWithProperties", {CREATE(BUFFER, 6), .context = 1, .size = 4}},
    {"clCreateSubBuffer", {CREATE(BUFFER, 5), .source = 1}},
    {"clCreatePipe", {CREATE(BUFFER, 6), .context = 1}},
    {"clCreateImage", {CREATE(IMAGE, 6), .context = 1, .detail = 3}},
    {"clCreateImage2D", {CREATE(IMAGE, 8), .context = 1, .detail = 3}},
    {"clCreateImage3D", {CREATE(IMAGE, 10), .context = 1, .detail = 3}},
    {"clCreateImageWithProperties", {CREATE(IMAGE, 7), .context = 1, .detail = 4}},
    {"clSVMAlloc", {CREATE(DEVICE_MEMORY, 0), .context = 1, .size = 3}},
    {"clCreateSampler", {CREATE(SAMPLER, 5)}},
    {"clCreateSamplerWithProperties", {CREATE(SAMPLER, 3)}},
    {"clCreateProgramWithSource", {CREATE(PROGRAM, 5)}},
    {"clCreateProgramWithBinary", {CREATE(PROGRAM, 7)}},
    {"clCreateProgramWithBuiltInKernels", {CREATE(PROGRAM, 5)}},
    {"clCreateProgramWithIL", {CREATE(PROGRAM, 4)}},
    {"clLinkProgram", {CREATE(PROGRAM, 9)}},
    {"clCreateKernel", {CREATE(KERNEL, 3), .detail = 2}},
    {"clCloneKernel", {CREATE(KERNEL, 2)}},
    {"clCreateKernelsInProgram", {.role = ROLE_CREATE_KERNELS, .detail = 2, .out = 3}},
    {"clCreateUserEvent", {CREATE(EVENT, 2)}},

    {"clRetain*", {RETAIN}},
    {"clRelease*", {RELEASE(BUFFER)}},
    {"clReleaseEvent", {RELEASE(EVENT)}},
    {"clSVMFree", {.role = ROLE_RELEASE, .kind = OBJECT_DEVICE_MEMORY, .subject = 2}},
    {"clEnqueueSVMFree", {.role = ROLE_DISCARD_MEMORY}},

    {"clGetEventProfilingInfo", {.role = ROLE_ASK_EVENT_TIME, .subject = 1, .detail = 2, .out = 4}},
    {"clGetDeviceIDs", {.role = ROLE_ASK_DEVICES, .subject = 2, .detail = 3, .out = 4, .size = 5}},
    {"clGetDeviceInfo", {.role = ROLE_ASK_DEVICE_INFO, .subject = 1, .detail = 2, .out = 4}},
};

static void note_agents_part(const char *name, struct api_call *call)
{
    static const char *const in_table[] = {FOR_EACH_OPENCL_SLOT(AS_SLOT_NAME) NULL};
    static const char *const answered_by_loader[] = {"clGetPlatformIDs", "clUnloadCompiler",
                                                     "clGetExtensionFunctionAddress", NULL};
    static const char *const need_no_handle[] = {"clGetPlatformIDs",
                                                 "clGetPlatformInfo",
                                                 "clGetDeviceIDs",
                                                 "clCreateContextFromType",
                                                 "clGetExtensionFunctionAddress",
                                                 NULL};

    call->is_wrapped =
        g_strv_contains(in_table, name) && !g_strv_contains(answered_by_loader, name);
    call->is_gate = g_strv_contains(need_no_handle, name);
}

const struct api_table opencl_table = {
    .api = API_OPENCL,
    .export_pattern = "^cl[A-Z]\\w*$",
    .status_pattern =
        "^cl(?!Create(?!KernelsInProgram|SubDevices)|SVMFree|GetExtensionFunction|GetICD)",
    .inert_pattern = "^cl(Get|SetKernel|Retain|Release|Create|Flush)",
    .deprecated_pattern =
        "^cl(CreateImage[23]D|Enqueue(Marker|Barrier|WaitForEvents|Task)|UnloadCompiler|"
        "GetExtensionFunctionAddress|Create(CommandQueue|Sampler)|SetCommandQueueProperty)$",
    .note_agents_part = note_agents_part,
    .rows = rows,
    .row_count = G_N_ELEMENTS(rows),
};

static void plan_opencl(struct planning *planning)
{
    gpu_api_plan(planning, &opencl_table);
}

const struct runtime opencl_runtime = {
    .id = "opencl",
    .title = "OpenCL",
    .kind = RUNTIME_GPU_API,
    .marker = "clEnqueueNDRangeKernel",
    .plan = plan_opencl,
};
