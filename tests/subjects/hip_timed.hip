/* Kernels whose names tell the stand-in how long they take. Takes a mode. */
#include <dlfcn.h>
#include <hip/hip_runtime.h>
#include <poll.h>
#include <string>
#include <thread>
#include <vector>

#include "subject.h"

__global__ void wait_70us()
{
}
__global__ void wait_300us()
{
}
__global__ void wait_1100us()
{
}

static hipStream_t new_stream(int device)
{
    hipStream_t stream;

    OK(hipSetDevice, device);
    OK(hipStreamCreate, &stream);
    return stream;
}

static void use_stream(int device, int turns)
{
    hipStream_t stream = new_stream(device);
    std::vector<char> host(1 << 20);
    void *buffer;

    OK(hipMalloc, &buffer, host.size());
    for (int i = 0; i < turns; i++) {
        wait_70us<<<1, 1, 0, stream>>>();
        if (i % 3 == 0)
            wait_300us<<<1, 1, 0, stream>>>();
        if (i % 10 == 0)
            OK(hipMemsetAsync, buffer, 0, host.size(), stream);
        if (i % 20 == 0)
            OK(hipStreamSynchronize, stream);
    }
    OK(hipStreamSynchronize, stream);
    printf("kernels %d %d\n", device, turns + (turns + 2) / 3);
}

/* Each device works alone first, which shows the driver's number for it. */
static void streams()
{
    use_stream(0, 1);
    await_go();
    use_stream(0, 7);
    use_stream(1, 11);

    std::thread threads[] = {std::thread(use_stream, 0, 101), std::thread(use_stream, 0, 53),
                             std::thread(use_stream, 1, 79)};

    for (std::thread &thread : threads)
        thread.join();
}

static void idle()
{
    hipStream_t stream = new_stream(0);

    await_go();
    OK(hipSetDevice, 0);
    for (int i = 0; i < 7; i++)
        wait_1100us<<<1, 1, 0, stream>>>();
    puts("launched");
    fflush(stdout);
    getchar();
}

static hipGraphExec_t capture(hipStream_t stream, useconds_t pause_us)
{
    hipGraphExec_t replay;
    hipGraph_t recorded;

    OK(hipStreamBeginCapture, stream, hipStreamCaptureModeGlobal);
    wait_70us<<<1, 1, 0, stream>>>();
    usleep(pause_us);
    wait_300us<<<1, 1, 0, stream>>>();
    OK(hipStreamEndCapture, stream, &recorded);
    OK(hipGraphInstantiate, &replay, recorded, nullptr, nullptr, 0);
    return replay;
}

static void graph()
{
    hipStream_t stream = new_stream(0);

    await_go();

    hipGraphExec_t replay = capture(stream, 0);

    for (int i = 0; i < 13; i++)
        OK(hipGraphLaunch, replay, stream);
    OK(hipStreamSynchronize, stream);
}

/* It is nearly always inside a capture, with a launch that nothing has waited for. */
static void captures()
{
    hipStream_t stream = new_stream(0), other = new_stream(0);
    pollfd input = {0, POLLIN, 0};

    puts("ready");
    fflush(stdout);
    while (!poll(&input, 1, 0)) {
        wait_1100us<<<1, 1, 0, other>>>();
        OK(hipGraphLaunch, capture(stream, 5000), stream);
    }
    OK(hipDeviceSynchronize);
    puts("unharmed");
}

static int calls_to_tracer;

static int count_call()
{
    calls_to_tracer++;
    return -1;
}

template <typename... Arguments> static bool call_if_there(const char *name, Arguments... arguments)
{
    auto *function = reinterpret_cast<void (*)(Arguments...)>(dlsym(RTLD_DEFAULT, name));

    if (function)
        function(arguments...);
    return function;
}

static void traced()
{
    hipStream_t stream = new_stream(0);

    if (!call_if_there("hipRegisterTracerCallback", count_call)) {
        call_if_there("hipInitActivityCallback", count_call, count_call, nullptr);
        call_if_there("hipEnableActivityCallback", 0, true);
    }
    await_go();
    calls_to_tracer = 0;
    wait_70us<<<1, 1, 0, stream>>>();
    OK(hipStreamSynchronize, stream);
    REQUIRE(calls_to_tracer > 0);
}

int main(int argc, char **argv)
{
    const std::pair<std::string, void (*)()> modes[] = {{"streams", streams},
                                                        {"idle", idle},
                                                        {"graph", graph},
                                                        {"captures", captures},
                                                        {"traced", traced}};

    for (const auto &mode : modes)
        if (mode.first == argv[1])
            mode.second();
    /* The runtime hands over its last records on a thread of its own. */
    usleep(100000);
    fflush(stdout);
    _exit(0);
}
