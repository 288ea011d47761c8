/* HIP in detail, a mode at a time. Takes the mode, and the path of a library that it needs. */
#include <dlfcn.h>
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <string>
#include <sys/mman.h>
#include <thread>
#include <utility>
#include <vector>

#include "subject.h"

#define NOT_INLINED extern "C" __attribute__((noinline, disable_tail_calls))

__global__ void before()
{
}
__global__ void after()
{
}
__global__ void wait_2000us()
{
}
template <size_t> __global__ void one_of_many()
{
}

static const char *path;

static void note_shape(const char *kernel, const char *device, const char *sizes,
                       hipStream_t stream)
{
    printf("shape %s %s %s 0x%zx\n", kernel, device, sizes, reinterpret_cast<size_t>(stream));
}

static void use_device(int device)
{
    const char *name = device ? "1" : "0";
    const void *kernel = reinterpret_cast<const void *>(after);
    void *blocks[3], *none[] = {nullptr};
    hipStream_t stream;
    hipModule_t module;
    hipFunction_t function;

    if (device)
        OK(hipSetDevice, device);
    OK(hipStreamCreate, &stream);
    OK(hipModuleLoad, &module, path);
    OK(hipModuleGetFunction, &function, module, "late");
    for (int i = 0; i < 3; i++)
        OK(hipMalloc, &blocks[i], 1009 * (device + 1) << i);
    OK(hipFree, blocks[2]);
    OK(hipMalloc, &blocks[2], 13);
    for (int i = 0; i < 11 + 2 * device; i++) {
        after<<<dim3(2, 3, 5), dim3(7, 4, 2), 96, stream>>>();
        note_shape("after()", name, "2x3x5 7x4x2 96", stream);
        OK(hipModuleLaunchKernel, function, 3, 5, 7, 2, 4, 8, 32, stream, nullptr, nullptr);
        note_shape("late", name, "3x5x7 2x4x8 32", stream);
        OK(hipExtModuleLaunchKernel, function, 6, 4, 2, 2, 4, 1, 16, nullptr, nullptr, nullptr);
        note_shape("late", name, "3x1x2 2x4x1 16", nullptr);
        OK(hipConfigureCall, dim3(9, 1, 2), dim3(1, 3, 1), 8, stream);
        OK(hipLaunchByPtr, kernel);
        note_shape("after()", name, "9x1x2 1x3x1 8", stream);
        OK(hipLaunchCooperativeKernel, kernel, dim3(2), dim3(64), none, 24, stream);
        note_shape("after()", name, "2x1x1 64x1x1 24", stream);
    }
    OK(hipStreamSynchronize, stream);
}

static void devices()
{
    const void *kernel = reinterpret_cast<const void *>(after);
    hipLaunchParams list[2];
    void *none[] = {nullptr};

    OK(hipSetDevice, 1);
    await_go();
    /* This thread chose its device before the attach. */
    before<<<1, 1>>>();
    note_shape("before()", "1", "1x1x1 1x1x1 0", nullptr);

    std::thread threads[] = {std::thread(use_device, 0), std::thread(use_device, 1)};

    for (std::thread &thread : threads)
        thread.join();
    for (int device = 0; device < 2; device++) {
        list[device] = {const_cast<void *>(kernel), dim3(4, 2), dim3(32), none, 40, nullptr};
        OK(hipSetDevice, device);
        OK(hipStreamCreate, &list[device].stream);
        note_shape("after()", device ? "1" : "0", "4x2x1 32x1x1 40", list[device].stream);
    }
    OK(hipExtLaunchMultiKernelMultiDevice, list, 2, 0);
    OK(hipDeviceSynchronize);
}

static void copy(void *to, const void *from, size_t bytes, const char *kind,
                 hipMemcpyKind said = hipMemcpyDefault)
{
    OK(hipMemcpy, to, from, bytes, said);
    note_transfer(kind, bytes);
}

static void directions()
{
    char *old, *fresh, *pinned, on_stack[512];
    void *mapped = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    std::vector<char> on_heap(512);

    OK(hipMalloc, reinterpret_cast<void **>(&old), 4096);
    await_go();
    OK(hipMalloc, reinterpret_cast<void **>(&fresh), 100003);
    OK(hipHostMalloc, reinterpret_cast<void **>(&pinned), 4096, 0);
    copy(fresh + 100000, on_stack, 3, "write");
    copy(on_heap.data(), fresh + 77, 5, "read");
    copy(fresh, pinned + 9, 7, "write");
    copy(fresh, fresh + 50000, 11, "copy");
    copy(old, on_stack, 13, "unknown");
    copy(old, mapped, 17, "write", hipMemcpyHostToDevice);
    copy(mapped, old, 19, "read");

    hipMemcpy3DParms box = {};

    box.srcPtr = make_hipPitchedPtr(fresh, 64, 64, 4);
    box.dstPtr = make_hipPitchedPtr(fresh + 4096, 64, 64, 4);
    box.extent = make_hipExtent(7, 3, 2);
    box.kind = hipMemcpyDefault;
    OK(hipMemcpy3D, &box);
    note_transfer("copy", 42);
    OK(hipMemset3D, box.srcPtr, 0, box.extent);
    note_transfer("fill", 42);

    hip_Memcpy2D area = {};

    int version;

    OK(hipRuntimeGetVersion, &version);
    /* HIP 6 renumbered the memory types. */
    area.srcMemoryType = area.dstMemoryType =
        version >= 60000000 ? static_cast<hipMemoryType>(11) : hipMemoryTypeUnified;
    area.srcDevice = fresh;
    area.dstDevice = pinned;
    area.srcPitch = area.dstPitch = 64;
    area.WidthInBytes = 23;
    area.Height = 1;
    OK(hipMemcpyParam2D, &area);
    note_transfer("read", 23);
}

template <typename Function> static Function *roctx(const char *name)
{
    return reinterpret_cast<Function *>(dlsym(dlopen(path, RTLD_NOW), name));
}

static void ranges()
{
    auto push = roctx<int(const char *)>("roctxRangePushA");
    auto pop = roctx<int()>("roctxRangePop");

    push("from before");
    await_go();
    pop();

    uint64_t whole = roctx<uint64_t(const char *)>("roctxRangeStartA")("epoch");

    for (int step = 0; step < 7; step++) {
        push("step");
        before<<<1, 1>>>();
        for (int layer = 0; layer < 3; layer++) {
            push(std::string("layer").c_str());
            after<<<1, 1>>>();
            usleep(1000);
            pop();
        }
        roctx<void(const char *)>("roctxMarkA")("done");
        pop();
    }
    std::thread(roctx<void(uint64_t)>("roctxRangeStop"), whole).join();
}

NOT_INLINED void time_kernels()
{
    hipEvent_t start, stop;
    float ms;

    await_go();
    OK(hipEventCreate, &start);
    OK(hipEventCreate, &stop);
    for (int i = 0; i < 7; i++) {
        OK(hipEventRecord, start, nullptr);
        wait_2000us<<<1, 1>>>();
        OK(hipEventRecord, stop, nullptr);
        OK(hipEventSynchronize, stop);
        OK(hipEventElapsedTime, &ms, start, stop);
        printf("elapsed %.3f\n", ms * 1e6);
    }
}

static void graphs()
{
    hipGraphExec_t replays[2];
    hipStream_t stream;
    void *buffer;

    OK(hipStreamCreate, &stream);
    OK(hipMalloc, &buffer, 4096);
    for (hipGraphExec_t &replay : replays) {
        hipGraph_t graph;

        if (&replay != replays)
            await_go();
        OK(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal);
        OK(hipMemsetAsync, buffer, 0, 101, stream);
        after<<<1, 1, 0, stream>>>();
        OK(hipStreamEndCapture, stream, &graph);
        OK(hipGraphInstantiate, &replay, graph, nullptr, nullptr, 0);
    }
    for (int i = 0; i < 13; i++) {
        OK(hipGraphLaunch, replays[0], stream);
        printf("launch hipGraphExec_t %p\n", static_cast<void *>(replays[0]));
        OK(hipGraphLaunch, replays[1], stream);
        note_launch("after()");
        note_transfer("fill", 101);
    }
    OK(hipStreamSynchronize, stream);
}

NOT_INLINED void recurse(int levels)
{
    volatile char untouched[9000];

    untouched[0] = 0;
    if (levels > 1)
        recurse(levels - 1);
    else
        hipDeviceSynchronize();
}

static void stacks()
{
    recurse(1);
    await_go();
    for (int i = 0; i < 31; i++) {
        recurse(1);
        recurse(6);
    }
}

template <size_t... N> static void many_kernels(std::index_sequence<N...>)
{
    const void *kernels[] = {reinterpret_cast<const void *>(one_of_many<N>)...};

    await_go();
    for (size_t i = 0; i < sizeof...(N); i += 7) {
        OK(hipLaunchKernel, kernels[i], 1, 1, nullptr, 0, nullptr);
        printf("launch void one_of_many<%zuul>()\n", i);
    }
}

#ifndef KERNELS
#define KERNELS 500
#endif

int main(int argc, char **argv)
{
    const std::pair<std::string, void (*)()> modes[] = {
        {"devices", devices},
        {"directions", directions},
        {"ranges", ranges},
        {"timers", time_kernels},
        {"graphs", graphs},
        {"stacks", stacks},
        {"many", [] { many_kernels(std::make_index_sequence<KERNELS>()); }},
    };

    path = argv[argc - 1];
    for (const auto &mode : modes)
        if (mode.first == argv[1])
            mode.second();
    fflush(stdout);
    _exit(0);
}
