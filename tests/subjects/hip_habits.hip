/* The same work with good habits, or with the bad one that is named. */
#include <hip/hip_runtime.h>
#include <string>
#include <vector>

#include "subject.h"

__global__ void step()
{
}

int main(int argc, char **argv)
{
    const size_t bytes = 8192;
    const std::string habit = argc == 2 ? argv[1] : "";
    std::vector<char> pageable(bytes);
    void *old, *buffer, *pinned;
    hipStream_t stream;

    hipMalloc(&old, bytes);
    await_go();
    hipStreamCreate(&stream);
    hipMalloc(&buffer, bytes);
    hipHostMalloc(&pinned, bytes, 0);
    for (int i = 0; i < 101; i++) {
        void *host = habit == "pageable_async_copies" ? pageable.data() : pinned, *extra;

        if (habit == "allocation_in_loop") {
            hipFree(buffer);
            hipMalloc(&buffer, bytes);
        }
        if (habit == "leaked_objects")
            hipMalloc(&extra, 64);
        if (habit == "failed_calls")
            hipSetDevice(7);
        if (habit == "deprecated_calls")
            hipCtxGetDevice(reinterpret_cast<hipDevice_t *>(&extra));
        if (habit == "blocking_writes")
            hipMemcpy(buffer, host, bytes, hipMemcpyHostToDevice);
        hipMemcpyAsync(buffer, host, habit == "tiny_transfers" ? 8 : bytes, hipMemcpyHostToDevice,
                       stream);
        for (int k = 0; k < (habit == "wait_after_every_launch" ? 1 : 3); k++)
            step<<<habit == "small_launches" ? 1 : 100, habit == "odd_group_size" ? 100 : 128, 0,
                   stream>>>();
        hipStreamQuery(stream);
        hipStreamSynchronize(stream);
        if (habit == "needless_waits")
            hipStreamSynchronize(stream);
    }
    hipHostFree(pinned);
    hipFree(buffer);
    hipStreamDestroy(stream);
    return 0;
}
