/*
 * A stand-in for libhsa-runtime64, on which the real HIP runtime runs without a GPU. It takes
 * dispatch packets and executes nothing. A kernel with "_2000us" in its name takes that long.
 * If HSA_STAND_IN_LOG names a file, each dispatch adds its duration and its kernel's name.
 */
#pragma once

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define NS_PER_SECOND 1000000000ULL
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

enum {
    CPU_AGENT = 1,
    GPU_AGENT,
    SECOND_GPU_AGENT,
};

/* The caller's buffer has exactly the width of the attribute's type. */
#define ANSWER(into, type, ...)                                                                    \
    (memcpy(into, &(type){__VA_ARGS__}, sizeof(type)), HSA_STATUS_SUCCESS)

/* What a dispatch packet's kernel_object points at. */
struct kernel {
    _Alignas(64) uint8_t descriptor[64];
    char *name;
    uint64_t duration_ns;
};

uint64_t now_ns(void);
void start_thread(void *(*run)(void *), void *argument);

/* One lock and one condition serve every wait. The test runs with the lock held. */
bool wait_until(bool (*ready)(void *), void *context, uint64_t timeout_ns);
void announce_change(void);

void await_signal(hsa_signal_t signal);
void complete_signal(hsa_signal_t signal, uint64_t start_ns, uint64_t end_ns);
void *serve_signal_handlers(void *unused);
