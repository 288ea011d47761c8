/* A launch among the six cheap calls that a framework makes, with a wait every 100. */
#include <hip/hip_runtime.h>

#include "timed.h"

#define WARM_UP_TURNS 2000

__global__ void tiny(int *out)
{
    *out = 1;
}

static void launch(hipStream_t stream, int *buffer, long turn)
{
    void *arguments[] = {&buffer};
    int device;

    hipGetDevice(&device);
    hipSetDevice(device);
    hipGetDevice(&device);
    hipPeekAtLastError();
    REQUIRE(hipLaunchKernel(reinterpret_cast<void *>(tiny), 1, 64, arguments, 0, stream) ==
            hipSuccess);
    hipGetLastError();
    hipSetDevice(device);
    if (turn % 100 == 0)
        hipStreamSynchronize(stream);
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);

    const long turns = number_in(argv[1]);
    hipStream_t stream;
    int *buffer;

    hipStreamCreate(&stream);
    hipMalloc(&buffer, sizeof(int));
    for (long turn = 1; turn <= WARM_UP_TURNS; turn++)
        launch(stream, buffer, turn);
    await_go();
    do
        TIME_TURNS("launch", turns, launch(stream, buffer, turn));
    while (is_asked_again());
    return 0;
}
