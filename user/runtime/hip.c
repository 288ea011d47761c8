/* AMD's HIP runtime, libamdhip64. */
#include "runtime/gpu_api.h"

#define LAUNCH(type) .role = ROLE_LAUNCH, .handle_type = HANDLE_HIP_##type
#define ALLOCATE .role = ROLE_ALLOCATE
#define TRANSFER(kind) .role = ROLE_TRANSFER, .transfer_kind = TRANSFER_##kind
#define MEMCPY(kind_slot) .role = ROLE_TRANSFER, .direction = (kind_slot)
#define SIZE(slot) .subject = (slot)
#define AREA(width_slot) .subject = (width_slot), .detail = (width_slot) + 1
#define BLOCKS .blocking = ALWAYS_BLOCKS
#define STREAM_IN_LAUNCH_CONFIG .stream = 1, .stream_offset = 32

static const struct api_row rows[] = {
    {"hipLaunchKernel", {LAUNCH(STUB), .subject = 1, .stream = 8}},
    {"hipExtLaunchKernel", {LAUNCH(STUB), .subject = 1, .stream = 8}},
    {"hipLaunchCooperativeKernel", {LAUNCH(STUB), .subject = 1, .stream = 8}},
    {"hipLaunchByPtr", {LAUNCH(STUB), .subject = 1}},
    {"hip_impl::hipLaunchKernelGGLImpl", {LAUNCH(STUB), .subject = 1, .stream = 5}},
    {"hipLaunchCooperativeKernelMultiDevice", {LAUNCH(STUB), .subject = 1, .detail = 2}},
    {"hipExtLaunchMultiKernelMultiDevice", {LAUNCH(STUB), .subject = 1, .detail = 2}},
    {"hipLaunchKernelExC", {LAUNCH(STUB), .subject = 2, STREAM_IN_LAUNCH_CONFIG}},
    {"hipModuleLaunchKernel", {LAUNCH(FUNCTION), .subject = 1, .stream = 9}},
    {"hipExtModuleLaunchKernel", {LAUNCH(FUNCTION), .subject = 1, .stream = 9}},
    {"hipHccModuleLaunchKernel", {LAUNCH(FUNCTION), .subject = 1, .stream = 9}},
    {"hipModuleLaunchCooperativeKernel", {LAUNCH(FUNCTION), .subject = 1, .stream = 9}},
    {"hipModuleLaunchCooperativeKernelMultiDevice", {LAUNCH(FUNCTION), .subject = 1, .detail = 2}},
    {"hipDrvLaunchKernelEx", {LAUNCH(FUNCTION), .subject = 2, STREAM_IN_LAUNCH_CONFIG}},
    {"hipGraphLaunch", {LAUNCH(GRAPH), .subject = 1, .stream = 2}},

    {"__hipRegisterFunction",
     {.role = ROLE_REGISTER_STUB, .subject = 2, .detail = 4, .result = RESULT_NONE}},
    {"hipModuleGetFunction", {.role = ROLE_CREATE_KERNEL, .subject = 1, .detail = 3}},
    {"hipGetFuncBySymbol", {.role = ROLE_CREATE_KERNEL, .subject = 1}},

    {"hipStreamBeginCapture", {.role = ROLE_BEGIN_CAPTURE, .stream = 1}},
    {"hipStreamBeginCaptureToGraph", {.role = ROLE_BEGIN_CAPTURE, .stream = 1}},
    {"hipStreamEndCapture", {.role = ROLE_END_CAPTURE, .stream = 1}},
    {"hipEventRecord", {.role = ROLE_RECORD_EVENT, .subject = 1, .stream = 2}},
    {"hipEventRecordWithFlags", {.role = ROLE_RECORD_EVENT, .subject = 1, .stream = 2}},
    {"hipStreamWaitEvent", {.role = ROLE_AWAIT_EVENT, .subject = 2, .stream = 1}},

    {"hipMalloc", {ALLOCATE}},
    {"hipMalloc3D", {ALLOCATE}},
    {"hipMalloc3DArray", {ALLOCATE}},
    {"hipMallocArray", {ALLOCATE}},
    {"hipMallocAsync", {ALLOCATE}},
    {"hipMallocFromPoolAsync", {ALLOCATE}},
    {"hipMallocHost", {ALLOCATE}},
    {"hipMallocManaged", {ALLOCATE}},
    {"hipMallocMipmappedArray", {ALLOCATE}},
    {"hipMallocPitch", {ALLOCATE}},
    {"hipExtMallocWithFlags", {ALLOCATE}},
    {"hipHostAlloc", {ALLOCATE}},
    {"hipHostMalloc", {ALLOCATE}},
    {"hipMemAllocHost", {ALLOCATE}},
    {"hipMemAllocPitch", {ALLOCATE}},
    {"hipMemCreate", {ALLOCATE}},
    {"hipArrayCreate", {ALLOCATE}},
    {"hipArray3DCreate", {ALLOCATE}},
    {"hipMipmappedArrayCreate", {ALLOCATE}},

    {"hipMemcpy", {MEMCPY(4), SIZE(3), BLOCKS}},
    {"hipMemcpyAsync", {MEMCPY(4), SIZE(3), .stream = 5}},
    {"hipMemcpyWithStream", {MEMCPY(4), SIZE(3), BLOCKS, .stream = 5}},
    {"hipMemcpyToSymbol", {MEMCPY(5), SIZE(3), BLOCKS}},
    {"hipMemcpyToSymbolAsync", {MEMCPY(5), SIZE(3), .stream = 6}},
    {"hipMemcpyFromSymbol", {MEMCPY(5), SIZE(3), BLOCKS}},
    {"hipMemcpyFromSymbolAsync", {MEMCPY(5), SIZE(3), .stream = 6}},
    {"hipMemcpyToArray", {MEMCPY(6), SIZE(5), BLOCKS}},
    {"hipMemcpyFromArray", {MEMCPY(6), SIZE(5), BLOCKS}},
    {"hipMemcpy2D", {MEMCPY(7), AREA(5), BLOCKS}},
    {"hipMemcpy2DAsync", {MEMCPY(7), AREA(5), .stream = 8}},
    {"hipMemcpy2DToArray", {MEMCPY(8), AREA(6), BLOCKS}},
    {"hipMemcpy2DToArrayAsync", {MEMCPY(8), AREA(6), .stream = 9}},
    {"hipMemcpy2DFromArray", {MEMCPY(8), AREA(6), BLOCKS}},
    {"hipMemcpy2DFromArrayAsync", {MEMCPY(8), AREA(6), .stream = 9}},
    {"hipMemcpyHtoD", {TRANSFER(WRITE), SIZE(3), BLOCKS}},
    {"hipMemcpyHtoDAsync", {TRANSFER(WRITE), SIZE(3), .stream = 4}},
    {"hipMemcpyHtoA", {TRANSFER(WRITE), SIZE(4), BLOCKS}},
    {"hipMemcpyDtoH", {TRANSFER(READ), SIZE(3), BLOCKS}},
    {"hipMemcpyDtoHAsync", {TRANSFER(READ), SIZE(3), .stream = 4}},
    {"hipMemcpyAtoH", {TRANSFER(READ), SIZE(4), BLOCKS}},
    {"hipMemcpyDtoD", {TRANSFER(COPY), SIZE(3)}},
    {"hipMemcpyDtoDAsync", {TRANSFER(COPY), SIZE(3), .stream = 4}},
    {"hipMemcpyPeer", {TRANSFER(COPY), SIZE(5)}},
    {"hipMemcpyPeerAsync", {TRANSFER(COPY), SIZE(5), .stream = 6}},

    /* These keep direction and size in a struct, which is not read. */
    {"hipMemcpy3D", {TRANSFER(UNKNOWN), BLOCKS}},
    {"hipMemcpy3DAsync", {TRANSFER(UNKNOWN), .stream = 2}},
    {"hipDrvMemcpy3D", {TRANSFER(UNKNOWN), BLOCKS}},
    {"hipDrvMemcpy3DAsync", {TRANSFER(UNKNOWN), .stream = 2}},
    {"hipMemcpyParam2D", {TRANSFER(UNKNOWN), BLOCKS}},
    {"hipMemcpyParam2DAsync", {TRANSFER(UNKNOWN), .stream = 2}},
    {"hipDrvMemcpy2DUnaligned", {TRANSFER(UNKNOWN), BLOCKS}},

    {"hipMemset", {TRANSFER(FILL), SIZE(3)}},
    {"hipMemsetAsync", {TRANSFER(FILL), SIZE(3), .stream = 4}},
    {"hipMemsetD8", {TRANSFER(FILL), SIZE(3)}},
    {"hipMemsetD8Async", {TRANSFER(FILL), SIZE(3), .stream = 4}},
    {"hipMemsetD16", {TRANSFER(FILL), SIZE(3), .unit_log2 = 1}},
    {"hipMemsetD16Async", {TRANSFER(FILL), SIZE(3), .unit_log2 = 1, .stream = 4}},
    {"hipMemsetD32", {TRANSFER(FILL), SIZE(3), .unit_log2 = 2}},
    {"hipMemsetD32Async", {TRANSFER(FILL), SIZE(3), .unit_log2 = 2, .stream = 4}},
    {"hipMemset2D", {TRANSFER(FILL), AREA(4)}},
    {"hipMemset2DAsync", {TRANSFER(FILL), AREA(4), .stream = 6}},
    /* Their structs go on the stack, so the stream is in the second register. */
    {"hipMemset3D", {TRANSFER(FILL)}},
    {"hipMemset3DAsync", {TRANSFER(FILL), .stream = 2}},
};

const struct api_table hip_table = {
    API_HIP, "^(__|hip_impl::)?hip(rtc)?[A-Z]\\w*$", "_spt", rows, G_N_ELEMENTS(rows),
};

static void plan_hip(struct planning *planning)
{
    gpu_api_plan(planning, &hip_table);
}

const struct runtime hip_runtime = {"hip", "HIP", RUNTIME_GPU_API, "hipLaunchKernel", plan_hip};
