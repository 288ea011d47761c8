/* The clock that the BPF side reads too. */
#pragma once

#include <stdint.h>
#include <time.h>

#define NS_PER_SECOND 1000000000

static inline uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}
