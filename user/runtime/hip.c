/* AMD's HIP runtime, libamdhip64. */
#include "runtime/gpu_api.h"
#include "runtime/hip_device.h"

#define LAUNCH(type) .role = ROLE_LAUNCH, .kind = WORK_HIP_##type
#define GEOMETRY(form, slot) .geometry_form = GEOMETRY_##form, .geometry = (slot)
#define IN_STRUCT(sizes, shared, stream)                                                           \
    .geometry_form = GEOMETRY_STRUCT, .geometry = 1, .sizes_offset = (sizes),                      \
    .shared_offset = (shared), .queue_offset = (stream)
#define BY_STUB LAUNCH(STUB), .subject = 1, GEOMETRY(DIM3S, 2), .size = 7, .queue = 8
#define BY_FUNCTION(form) LAUNCH(FUNCTION), .subject = 1, GEOMETRY(form, 2), .size = 8, .queue = 9
#define CREATE(type) .role = ROLE_CREATE, .kind = OBJECT_##type, .out = 1
#define RELEASE(type) .role = ROLE_RELEASE, .kind = OBJECT_##type, .subject = 1
#define TRANSFER(of_kind) .role = ROLE_TRANSFER, .kind = TRANSFER_##of_kind
#define ENDS(to, from) .addresses = true, .destination = (to), .source = (from)
#define MEMCPY(to, from, kind_slot) TRANSFER(UNKNOWN), ENDS(to, from), .direction = (kind_slot)
#define AREA(width_slot) .size = (width_slot), .detail = (width_slot) + 1
#define IN_PARAMETERS(form)                                                                        \
    TRANSFER(UNKNOWN), .subject = 1, .addresses = true, .parameters = PARAMETERS_##form
#define BLOCKS .always_blocks = true

static const struct api_row rows[] = {
    {"hipLaunchKernel", {BY_STUB}},
    {"hipExtLaunchKernel", {BY_STUB}},
    {"hipLaunchCooperativeKernel", {BY_STUB}},
    {"hipConfigureCall",
     {.role = ROLE_CONFIGURE_LAUNCH, GEOMETRY(DIM3S, 1), .size = 5, .queue = 6}},
    {"hipLaunchByPtr", {LAUNCH(STUB), .subject = 1, GEOMETRY(CONFIGURED, 0)}},
    {"hip_impl::hipLaunchKernelGGLImpl",
     {LAUNCH(STUB), .subject = 1, GEOMETRY(DIM3_POINTERS, 2), .size = 4, .queue = 5}},
    {"hipLaunchCooperativeKernelMultiDevice", {LAUNCH(STUB), .detail = 2, IN_STRUCT(8, 40, 48)}},
    {"hipExtLaunchMultiKernelMultiDevice", {LAUNCH(STUB), .detail = 2, IN_STRUCT(8, 40, 48)}},
    {"hipLaunchKernelExC", {LAUNCH(STUB), .subject = 2, IN_STRUCT(0, 24, 32)}},
    {"hipModuleLaunchKernel", {BY_FUNCTION(SIX_NUMBERS)}},
    {"hipModuleLaunchCooperativeKernel", {BY_FUNCTION(SIX_NUMBERS)}},
    {"hipExtModuleLaunchKernel", {BY_FUNCTION(SIX_NUMBERS_OF_ITEMS)}},
    {"hipHccModuleLaunchKernel", {BY_FUNCTION(SIX_NUMBERS_OF_ITEMS)}},
    {"hipModuleLaunchCooperativeKernelMultiDevice",
     {LAUNCH(FUNCTION), .detail = 2, IN_STRUCT(8, 32, 40)}},
    {"hipDrvLaunchKernelEx", {LAUNCH(FUNCTION), .subject = 2, IN_STRUCT(0, 24, 32)}},
    {"hipGraphLaunch", {LAUNCH(GRAPH), .subject = 1, .queue = 2}},
    {"hipLaunchHostFunc", {.role = ROLE_ENQUEUE, .queue = 1}},

    {"__hipRegisterFunction", {.role = ROLE_REGISTER_STUB, .subject = 2, .detail = 4}},
    {"hipModuleGetFunction", {CREATE(KERNEL), .detail = 3}},
    {"hipLibraryGetKernel", {CREATE(KERNEL), .detail = 3}},
    {"hipKernelGetFunction", {CREATE(KERNEL)}},
    {"hipGetFuncBySymbol", {CREATE(KERNEL)}},

    {"hipDeviceSynchronize", {.role = ROLE_WAIT, .kind = WAIT_DEVICE}},
    {"hipStreamSynchronize", {.role = ROLE_WAIT, .kind = WAIT_QUEUE, .queue = 1}},
    {"hipEventSynchronize", {.role = ROLE_WAIT, .kind = WAIT_EVENT}},
    {"hipEventElapsedTime", {.role = ROLE_ASK_ELAPSED, .out = 1}},

    {"hipSetDevice", {.role = ROLE_SET_DEVICE, .subject = 1}},
    {"hipSetValidDevices", {.role = ROLE_SET_DEVICE}},
    {"hipCtxCreate", {.role = ROLE_SET_DEVICE}},
    {"hipCtx[SP]*Current", {.role = ROLE_SET_DEVICE}},
    {"hipGetDevice", {.role = ROLE_ASK_DEVICE, .out = 1}},
    {"hipGetDeviceCount", {.role = ROLE_ASK_DEVICE_COUNT, .out = 1}},
    {"hipStreamCreate*", {CREATE(QUEUE)}},
    {"hipExtStreamCreateWithCUMask", {CREATE(QUEUE)}},
    {"hipStreamDestroy", {RELEASE(QUEUE)}},
    {"hipEventCreate*", {CREATE(EVENT)}},
    {"hipEventDestroy", {RELEASE(EVENT)}},

    {"hipStreamBeginCapture", {.role = ROLE_BEGIN_CAPTURE, .queue = 1}},
    {"hipStreamBeginCaptureToGraph", {.role = ROLE_BEGIN_CAPTURE, .queue = 1, .subject = 2}},
    {"hipStreamEndCapture", {.role = ROLE_END_CAPTURE, .queue = 1, .out = 2}},
    {"hipEventRecord*", {.role = ROLE_RECORD_EVENT, .subject = 1, .queue = 2}},
    {"hipStreamWaitEvent", {.role = ROLE_AWAIT_EVENT, .queue = 1, .subject = 2}},
    {"hipGraphCreate", {.role = ROLE_COPY_GRAPH, .out = 1}},
    {"hipGraphClone", {.role = ROLE_COPY_GRAPH, .out = 1, .subject = 2}},
    {"hipGraphInstantiate*", {.role = ROLE_COPY_GRAPH, .out = 1, .subject = 2}},
    {"hip*GraphAdd*Node*", {.role = ROLE_EDIT_GRAPH}},
    {"hip*Graph*NodeSet[PE]*", {.role = ROLE_EDIT_GRAPH}},
    {"hipGraphDestroyNode", {.role = ROLE_EDIT_GRAPH}},
    {"hipGraphExecUpdate", {.role = ROLE_EDIT_GRAPH}},

    {"hipMalloc", {CREATE(DEVICE_MEMORY), .size = 2}},
    {"hipExtMallocWithFlags", {CREATE(DEVICE_MEMORY), .size = 2}},
    {"hipMallocAsync", {CREATE(DEVICE_MEMORY), .size = 2, .queue = 3}},
    {"hipMallocFromPoolAsync", {CREATE(DEVICE_MEMORY), .size = 2, .queue = 4}},
    {"hipMallocPitch", {CREATE(DEVICE_MEMORY), .detail = 2, .size = 4}},
    {"hipMemAllocPitch", {CREATE(DEVICE_MEMORY), .detail = 2, .size = 4}},
    {"hipMallocManaged", {CREATE(MANAGED_MEMORY), .size = 2}},
    {"hipHostMalloc", {CREATE(PINNED_MEMORY), .size = 2}},
    {"hipHostAlloc", {CREATE(PINNED_MEMORY), .size = 2}},
    {"hipMallocHost", {CREATE(PINNED_MEMORY), .size = 2}},
    {"hipMemAllocHost", {CREATE(PINNED_MEMORY), .size = 2}},
    {"hipHostRegister",
     {.role = ROLE_CREATE, .kind = OBJECT_PINNED_MEMORY, .subject = 1, .size = 2}},
    {"hipFree", {RELEASE(DEVICE_MEMORY)}},
    {"hipFreeAsync", {RELEASE(DEVICE_MEMORY)}},
    {"hipFreeHost", {RELEASE(PINNED_MEMORY)}},
    {"hipHostFree", {RELEASE(PINNED_MEMORY)}},
    {"hipHostUnregister", {RELEASE(PINNED_MEMORY)}},
    {"hipMalloc3D", {.role = ROLE_ALLOCATE}},
    {"hipMalloc*Array", {.role = ROLE_ALLOCATE}},
    {"hip*Array*Create", {.role = ROLE_ALLOCATE}},
    {"hipMemCreate", {.role = ROLE_ALLOCATE}},
    {"hipGetSymbolAddress", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipModuleGetGlobal", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipIpcOpenMemHandle", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipMemMap", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipMemPoolImportPointer", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipHostGetDevicePointer", {.role = ROLE_EXPOSE_MEMORY}},
    {"hip*GetMapped[BP]*", {.role = ROLE_EXPOSE_MEMORY}},
    {"__hipRegisterManagedVar", {.role = ROLE_EXPOSE_MEMORY}},
    {"hipDeviceReset", {.role = ROLE_DISCARD_MEMORY}},

    {"hipMemcpy", {MEMCPY(1, 2, 4), .size = 3, BLOCKS}},
    {"hipMemcpyAsync", {MEMCPY(1, 2, 4), .size = 3, .queue = 5}},
    {"hipMemcpyWithStream", {MEMCPY(1, 2, 4), .size = 3, BLOCKS, .queue = 5}},
    {"hipMemcpyToSymbol", {MEMCPY(0, 2, 5), .size = 3, BLOCKS}},
    {"hipMemcpyToSymbolAsync", {MEMCPY(0, 2, 5), .size = 3, .queue = 6}},
    {"hipMemcpyFromSymbol", {MEMCPY(1, 0, 5), .size = 3, BLOCKS}},
    {"hipMemcpyFromSymbolAsync", {MEMCPY(1, 0, 5), .size = 3, .queue = 6}},
    {"hipMemcpyToArray", {MEMCPY(0, 4, 6), .size = 5, BLOCKS}},
    {"hipMemcpyFromArray", {MEMCPY(1, 0, 6), .size = 5, BLOCKS}},
    {"hipMemcpy2D", {MEMCPY(1, 3, 7), AREA(5), BLOCKS}},
    {"hipMemcpy2DAsync", {MEMCPY(1, 3, 7), AREA(5), .queue = 8}},
    {"hipMemcpy2DToArray", {MEMCPY(0, 4, 8), AREA(6), BLOCKS}},
    {"hipMemcpy2DToArrayAsync", {MEMCPY(0, 4, 8), AREA(6), .queue = 9}},
    {"hipMemcpy2DFromArray", {MEMCPY(1, 0, 8), AREA(6), BLOCKS}},
    {"hipMemcpy2DFromArrayAsync", {MEMCPY(1, 0, 8), AREA(6), .queue = 9}},
    {"hipMemcpy2DArrayToArray", {TRANSFER(COPY), AREA(7)}},
    {"hipMemcpyHtoD", {TRANSFER(WRITE), ENDS(1, 2), .size = 3, BLOCKS}},
    {"hipMemcpyHtoDAsync", {TRANSFER(WRITE), ENDS(1, 2), .size = 3, .queue = 4}},
    {"hipMemcpyHtoA", {TRANSFER(WRITE), ENDS(0, 3), .size = 4, BLOCKS}},
    {"hipMemcpyHtoAAsync", {TRANSFER(WRITE), ENDS(0, 3), .size = 4, .queue = 5}},
    {"hipMemcpyDtoH", {TRANSFER(READ), ENDS(1, 2), .size = 3, BLOCKS}},
    {"hipMemcpyDtoHAsync", {TRANSFER(READ), ENDS(1, 2), .size = 3, .queue = 4}},
    {"hipMemcpyAtoH", {TRANSFER(READ), ENDS(1, 0), .size = 4, BLOCKS}},
    {"hipMemcpyAtoHAsync", {TRANSFER(READ), ENDS(1, 0), .size = 4, .queue = 5}},
    {"hipMemcpyDtoD", {TRANSFER(COPY), .size = 3}},
    {"hipMemcpyDtoDAsync", {TRANSFER(COPY), .size = 3, .queue = 4}},
    {"hipMemcpyAtoD", {TRANSFER(COPY), .size = 4}},
    {"hipMemcpyDtoA", {TRANSFER(COPY), .size = 4}},
    {"hipMemcpyAtoA", {TRANSFER(COPY), .size = 5}},
    {"hipMemcpyPeer", {TRANSFER(COPY), .size = 5}},
    {"hipMemcpyPeerAsync", {TRANSFER(COPY), .size = 5, .queue = 6}},

    {"hipMemcpyParam2D", {IN_PARAMETERS(2D), BLOCKS}},
    {"hipMemcpyParam2DAsync", {IN_PARAMETERS(2D), .queue = 2}},
    {"hipDrvMemcpy2DUnaligned", {IN_PARAMETERS(2D), BLOCKS}},
    {"hipMemcpy3D", {IN_PARAMETERS(3D), BLOCKS}},
    {"hipMemcpy3DAsync", {IN_PARAMETERS(3D), .queue = 2}},

    /* These keep direction and size in structs or lists, which are not read. */
    {"hipDrvMemcpy3D", {TRANSFER(UNKNOWN), BLOCKS}},
    {"hipDrvMemcpy3DAsync", {TRANSFER(UNKNOWN), .queue = 2}},
    {"hipMemcpy3DPeer", {TRANSFER(COPY)}},
    {"hipMemcpy3DPeerAsync", {TRANSFER(COPY), .queue = 2}},
    {"hipMemcpyBatchAsync", {TRANSFER(UNKNOWN), .queue = 9}},
    {"hipMemcpy3DBatchAsync", {TRANSFER(UNKNOWN), .queue = 5}},

    {"hipMemset", {TRANSFER(FILL), .size = 3}},
    {"hipMemsetAsync", {TRANSFER(FILL), .size = 3, .queue = 4}},
    {"hipMemsetD8", {TRANSFER(FILL), .size = 3}},
    {"hipMemsetD8Async", {TRANSFER(FILL), .size = 3, .queue = 4}},
    {"hipMemsetD16", {TRANSFER(FILL), .size = 3, .unit_log2 = 1}},
    {"hipMemsetD16Async", {TRANSFER(FILL), .size = 3, .unit_log2 = 1, .queue = 4}},
    {"hipMemsetD32", {TRANSFER(FILL), .size = 3, .unit_log2 = 2}},
    {"hipMemsetD32Async", {TRANSFER(FILL), .size = 3, .unit_log2 = 2, .queue = 4}},
    {"hipMemset2D", {TRANSFER(FILL), AREA(4)}},
    {"hipMemset2DAsync", {TRANSFER(FILL), AREA(4), .queue = 6}},
    {"hipMemsetD2D8", {TRANSFER(FILL), AREA(4)}},
    {"hipMemsetD2D8Async", {TRANSFER(FILL), AREA(4), .queue = 6}},
    {"hipMemsetD2D16", {TRANSFER(FILL), AREA(4), .unit_log2 = 1}},
    {"hipMemsetD2D16Async", {TRANSFER(FILL), AREA(4), .unit_log2 = 1, .queue = 6}},
    {"hipMemsetD2D32", {TRANSFER(FILL), AREA(4), .unit_log2 = 2}},
    {"hipMemsetD2D32Async", {TRANSFER(FILL), AREA(4), .unit_log2 = 2, .queue = 6}},
    /* Their structs go on the stack, so the stream is in the second register. */
    {"hipMemset3D", {TRANSFER(FILL), AREA(11), .depth = 13}},
    {"hipMemset3DAsync", {TRANSFER(FILL), AREA(11), .depth = 13, .queue = 2}},
};

/* The inert ones include those that the constructors of a program's libraries call. */
static void note_agents_part(const char *name G_GNUC_UNUSED, struct api_call *call)
{
    call->is_gate = !call->inert;
}

const struct api_table hip_table = {
    .api = API_HIP,
    .export_pattern = "^(__|hip_impl::)?hip(rtc)?[A-Z]\\w*$",
    /* The "last error" functions return an earlier call's status, not their own. */
    .status_pattern =
        "^hip(?!rtc|_impl|ApiName|KernelNameRef|GetCmdName|GetError|GetStreamDeviceId|"
        "CreateChannelDesc|.*LastError|(Register|Remove|Init|Enable).*Callback)",
    .inert_pattern = "^(__hip|hip(Get|Peek|DeviceGet|ConfigureCall|EventElapsedTime))",
    .deprecated_pattern = "^hip(Ctx|BindTexture|UnbindTexture|TexRef|Profiler(Start|Stop)$|"
                          "(MallocHost|MemAllocHost|FreeHost|Memcpy(To|From)Array)$)",
    .variant_suffix = "_spt",
    .note_agents_part = note_agents_part,
    .rows = rows,
    .row_count = G_N_ELEMENTS(rows),
};

static void plan_hip(struct planning *planning)
{
    gpu_api_plan(planning, &hip_table);
    hip_add_device_paths(planning);
}

const struct runtime hip_runtime = {
    .id = "hip",
    .title = "HIP",
    .kind = RUNTIME_GPU_API,
    .marker = "hipLaunchKernel",
    .plan = plan_hip,
};
