/* A thread for each queue takes its packets in order. */
#include <hsa/amd_hsa_queue.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "stand_in.h"

#define SHORTEST_SLEEP_NS 50000

union packet {
    uint16_t header;
    hsa_kernel_dispatch_packet_t dispatch;
    hsa_barrier_and_packet_t barrier;
};

static FILE *dispatch_log;

__attribute__((constructor)) static void open_dispatch_log(void)
{
    const char *path = getenv("HSA_STAND_IN_LOG");

    if (path && (dispatch_log = fopen(path, "ae")))
        setlinebuf(dispatch_log);
}

static amd_queue_t *state_of(const hsa_queue_t *queue)
{
    return (amd_queue_t *)queue;
}

static union packet *next_packet(const hsa_queue_t *queue)
{
    return (union packet *)queue->base_address + state_of(queue)->read_dispatch_id % queue->size;
}

static uint8_t type_of(const union packet *packet)
{
    return __atomic_load_n(&packet->header, __ATOMIC_SEQ_CST);
}

static bool has_packet(void *queue)
{
    return hsa_queue_load_read_index_relaxed(queue) != hsa_queue_load_write_index_relaxed(queue) &&
           type_of(next_packet(queue)) != HSA_PACKET_TYPE_INVALID;
}

/* Returns how long the packet keeps the device busy. */
static uint64_t start_packet(const union packet *packet)
{
    if (type_of(packet) == HSA_PACKET_TYPE_BARRIER_AND) {
        for (size_t i = 0; i < COUNT_OF(packet->barrier.dep_signal); i++)
            await_signal(packet->barrier.dep_signal[i]);
        return 0;
    }
    if (type_of(packet) != HSA_PACKET_TYPE_KERNEL_DISPATCH) {
        fprintf(stderr, "HSA stand-in: packet type %d is not simulated\n", type_of(packet));
        abort();
    }

    const struct kernel *kernel = (const struct kernel *)packet->dispatch.kernel_object;

    if (dispatch_log)
        fprintf(dispatch_log, "%" PRIu64 " %s\n", kernel->duration_ns, kernel->name);
    return kernel->duration_ns;
}

static void *serve_queue(void *queue)
{
    while (wait_until(has_packet, queue, UINT64_MAX)) {
        union packet *packet = next_packet(queue);
        hsa_signal_t done = packet->dispatch.completion_signal;
        uint64_t busy_ns = start_packet(packet), start_ns = now_ns();
        struct timespec busy = {(time_t)(busy_ns / NS_PER_SECOND), (long)(busy_ns % NS_PER_SECOND)};

        if (busy_ns >= SHORTEST_SLEEP_NS)
            nanosleep(&busy, NULL);
        __atomic_store_n(&packet->header, HSA_PACKET_TYPE_INVALID, __ATOMIC_SEQ_CST);
        __atomic_fetch_add(&state_of(queue)->read_dispatch_id, 1, __ATOMIC_SEQ_CST);
        complete_signal(done, start_ns, start_ns + busy_ns);
    }
    return NULL;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_segment_size, uint32_t group_segment_size,
                              hsa_queue_t **queue)
{
    amd_queue_t *state = aligned_alloc(AMD_QUEUE_ALIGN_BYTES, sizeof(*state));
    union packet *ring = aligned_alloc(sizeof(*ring), size * sizeof(*ring));

    for (uint32_t i = 0; i < size; i++)
        ring[i] = (union packet){.header = HSA_PACKET_TYPE_INVALID};
    *state = (amd_queue_t){.hsa_queue = {.type = type,
                                         .features = HSA_QUEUE_FEATURE_KERNEL_DISPATCH,
                                         .base_address = ring,
                                         .size = size,
                                         .id = (uintptr_t)state}};
    *queue = &state->hsa_queue;
    hsa_signal_create(0, 0, NULL, &(*queue)->doorbell_signal);
    start_thread(serve_queue, *queue);
    return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_screlease(const hsa_queue_t *queue, uint64_t value)
{
    return __atomic_fetch_add(&state_of(queue)->write_dispatch_id, value, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue)
{
    return __atomic_load_n(&state_of(queue)->write_dispatch_id, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_read_index_scacquire(const hsa_queue_t *queue)
{
    return __atomic_load_n(&state_of(queue)->read_dispatch_id, __ATOMIC_SEQ_CST);
}

uint64_t hsa_queue_load_read_index_relaxed(const hsa_queue_t *queue)
{
    return hsa_queue_load_read_index_scacquire(queue);
}
