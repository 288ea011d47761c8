/* Known numbers of HIP calls, launches and transfers. Takes the path of hip_module's code. */
#include <hip/hip_ext.h>
#include <hip/hip_runtime.h>
#include <string>
#include <thread>
#include <utility>

#include "subject.h"

namespace physics
{
template <typename T, int N> __global__ void step(T *)
{
}
} // namespace physics

/* Its mangled name has over 1,024 characters, as those of frameworks do. */
template <typename> __global__ void fused()
{
}
using Indices = std::make_index_sequence<300>;

__global__ void scale(float *, int)
{
}
__global__ void slow_20000us()
{
}
static __global__ void hidden()
{
}
__global__ void in_graph()
{
}
__device__ char table[512];

static const char *const long_name = "early_with_a_name_too_long_for_a_small_string";
static char host[8192];
static float *buffer;
static hipModule_t module;
static hipFunction_t early, early_long;

static void note_chevrons(const char *kernel)
{
    for (const char *call :
         {"__hipPushCallConfiguration", "__hipPopCallConfiguration", "hipLaunchKernel"})
        note_call(call);
    if (kernel)
        note_launch(kernel);
}

static void launch_by_stub()
{
    void *arguments[] = {&buffer};
    const void *step = reinterpret_cast<const void *>(physics::step<double, 4>);
    hipStream_t stream;

    OK(hipStreamCreate, &stream);
    for (int i = 0; i < 503; i++) {
        scale<<<4, 64, 0, stream>>>(buffer, i);
        note_chevrons("scale(float*, int)");
    }
    for (int i = 0; i < 13; i++) {
        hidden<<<1, 1>>>();
        note_chevrons("hidden()");
        OK(hipExtLaunchKernel, step, 1, 1, arguments, 0, stream, nullptr, nullptr, 0);
        note_launch("void physics::step<double, 4>(double*)");
        OK(hipLaunchKernel_spt, step, 1, 1, arguments, 0, nullptr);
        note_launch("void physics::step<double, 4>(double*)");
        /* This one calls hipModuleLaunchKernel in turn. */
        OK(hipConfigureCall, 1, 1, 0, stream);
        OK(hipLaunchByPtr, reinterpret_cast<const void *>(hidden));
        note_launch("hidden()");
    }
    std::string indices;
    for (size_t i = 0; i < Indices::size(); i++)
        indices += ", " + std::to_string(i) + "ul";
    fused<Indices><<<1, 1>>>();
    note_chevrons(("void fused<std::integer_sequence<unsigned long" + indices + "> >()").c_str());
    REQUIRE(CALL(hipLaunchKernel, step, 1, 1 << 20, arguments, 0, stream) != hipSuccess);
    OK(hipStreamSynchronize, stream);
}

static void launch_from_module()
{
    hipFunction_t late;

    OK(hipModuleGetFunction, &late, module, "late");
    for (int i = 0; i < 101; i++) {
        OK(hipModuleLaunchKernel, early, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr);
        note_launch("early");
        OK(hipExtModuleLaunchKernel, i % 2 ? late : early_long, 1, 1, 1, 1, 1, 1, 0, nullptr,
           nullptr, nullptr);
        note_launch(i % 2 ? "late" : long_name);
    }
}

static void transfer()
{
    void *other;

    OK(hipMalloc, &other, sizeof(host));
    for (int i = 0; i < 7; i++) {
        OK(hipMemcpy, buffer, host, 4001, hipMemcpyHostToDevice);
        note_transfer("write", 4001);
        OK(hipMemcpyDtoH, host, buffer, 2003);
        note_transfer("read", 2003);
        OK(hipMemset2D, buffer, 64, 0, 13, 3);
        note_transfer("fill", 39);
        OK(hipMemsetD32, other, 0, 11);
        note_transfer("fill", 44);
        /* These call hipMemcpyAsync and hipMemcpy in turn. */
        OK(hipMemcpyToSymbolAsync, HIP_SYMBOL(table), host, 509, 0, hipMemcpyHostToDevice, nullptr);
        note_transfer("write", 509);
        OK(hipMemcpyPeer, other, 0, buffer, 0, 1013);
        note_transfer("copy", 1013);
    }
}

/* Nothing runs while it is captured, not on the stream that joins by an event either. */
static void capture_and_replay()
{
    hipStream_t first, second;
    hipEvent_t fork, join;
    hipGraph_t graph;
    hipGraphExec_t replay;

    for (hipStream_t *stream : {&first, &second})
        OK(hipStreamCreate, stream);
    for (hipEvent_t *event : {&fork, &join})
        OK(hipEventCreate, event);
    OK(hipStreamBeginCapture, first, hipStreamCaptureModeGlobal);
    in_graph<<<1, 1, 0, first>>>();
    note_chevrons(nullptr);
    OK(hipEventRecord, fork, first);
    OK(hipStreamWaitEvent, second, fork, 0);
    in_graph<<<1, 1, 0, second>>>();
    note_chevrons(nullptr);
    OK(hipEventRecord, join, second);
    OK(hipStreamWaitEvent, first, join, 0);
    OK(hipStreamEndCapture, first, &graph);
    OK(hipGraphInstantiate, &replay, graph, nullptr, nullptr, 0);
    for (int i = 0; i < 5; i++) {
        OK(hipGraphLaunch, replay, first);
        note_launch("in_graph()");
        note_launch("in_graph()");
    }
    slow_20000us<<<1, 1, 0, first>>>();
    note_chevrons("slow_20000us()");
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    REQUIRE(hipMalloc(&buffer, sizeof(host)) == hipSuccess);
    REQUIRE(hipModuleLoad(&module, argv[1]) == hipSuccess);
    REQUIRE(hipModuleGetFunction(&early, module, "early") == hipSuccess);
    REQUIRE(hipModuleGetFunction(&early_long, module, long_name) == hipSuccess);

    await_go();
    std::thread threads[] = {std::thread(launch_by_stub), std::thread(launch_from_module)};
    transfer();
    for (std::thread &thread : threads)
        thread.join();
    capture_and_replay();
    OK(hipDeviceSynchronize);
    /* Without the destructors, which make calls of their own. */
    fflush(stdout);
    _exit(0);
}
