/*
 * Chooses its device again and again, as frameworks do, and now and then another one. Takes what to
 * call the device that it chose before the attach.
 */
#include <hip/hip_runtime.h>

#include "subject.h"

__global__ void step()
{
}

int main(int argc, char **argv)
{
    hipSetDevice(1);
    await_go();
    step<<<1, 1>>>();
    printf("device %s\n", argc > 1 ? argv[1] : "1");
    for (int turn = 0; turn < 150; turn++) {
        const int device = turn % 3 == 0;

        for (int i = 0; i < 1000; i++)
            REQUIRE(hipSetDevice(device) == hipSuccess);
        REQUIRE(hipSetDevice(7) != hipSuccess);
        step<<<1, 1>>>();
        printf("device %d\n", device);
    }
    return hipDeviceSynchronize();
}
