/*
 * A queue made without profiling gives no times, and can't be changed. So its commands go to a twin
 * that has profiling, ordered behind all that was sent before. They come back the same way.
 */
#pragma once

#include "opencl_vendors.h"
#include "threads.h"

#define QUEUE_BUCKETS 1021
#define CL_QUEUE_CONTEXT 0x1090
#define CL_QUEUE_DEVICE 0x1091
#define CL_QUEUE_REFERENCE_COUNT 0x1092
#define CL_QUEUE_PROPERTIES 0x1093
#define CL_QUEUE_PROPERTIES_ARRAY 0x1098
#define CL_QUEUE_PROFILING_ENABLE 2
#define CL_PROFILING_COMMAND_QUEUED 0x1280

/* Of an address, whatever queue is there. It outlives sessions, and is never freed. */
struct queue {
    u64 handle;
    struct queue *next;
    pthread_mutex_t lock;
    struct vendor *vendor;
    u64 twin;
    u64 original; /* if this is, or was, a twin: its events may outlive it */
    u32 users;    /* calls under way. The twin comes and goes only when there is none */
    u32 retains;  /* that were seen, and not yet released */
    u32 newcomers_linked;
    enum queue_verdict verdict;
    bool is_settled; /* a call needs no lock; cleared before anything changes */
};

static struct queue *queues[QUEUE_BUCKETS];

ALWAYS_INLINE struct queue *find_queue_from(struct queue *queue, u64 handle)
{
    while (queue && queue->handle != handle)
        queue = queue->next;
    return queue;
}

ALWAYS_INLINE struct queue *known_queue(u64 handle)
{
    return find_queue_from(__atomic_load_n(&queues[handle % QUEUE_BUCKETS], __ATOMIC_ACQUIRE),
                           handle);
}

static struct queue *add_queue(u64 handle)
{
    struct queue **first = &queues[handle % QUEUE_BUCKETS], *queue = malloc(sizeof(*queue)), *rival;

    if (!queue)
        return NULL;
    /* A vendor may run the program's callbacks inside any call. */
    *queue = (struct queue){handle, __atomic_load_n(first, __ATOMIC_ACQUIRE),
                            .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP};
    while (!(rival = find_queue_from(queue->next, handle)))
        if (__atomic_compare_exchange_n(first, &queue->next, queue, false, __ATOMIC_ACQ_REL,
                                        __ATOMIC_ACQUIRE))
            return queue;
    free(queue);
    return rival;
}

/* Makes what `later` gets from now on wait for all that `earlier` has. Flush `earlier` then. */
static bool order_behind(const struct vendor *vendor, u64 earlier, u64 later)
{
    u64 marker = 0;
    bool done = !(int)ASK(vendor, EnqueueMarkerWithWaitList, earlier, 0, 0, (u64)&marker) &&
                !(int)ASK(vendor, EnqueueBarrierWithWaitList, later, 1, (u64)&marker);

    if (marker)
        ASK(vendor, ReleaseEvent, marker);
    return done;
}

/* The standard asks for an error, but not every vendor gives one. */
static void learn_answer_without_profiling(struct vendor *vendor, u64 handle)
{
    u64 marker = 0, ns;

    if ((int)ASK(vendor, EnqueueMarkerWithWaitList, handle, 0, 0, (u64)&marker))
        return;
    if (GET_INFO(vendor, GetEventProfilingInfo, marker, CL_PROFILING_COMMAND_QUEUED, &ns))
        vendor->without_profiling = ns ? GIVES_TIMES : GIVES_ZEROES;
    ASK(vendor, ReleaseEvent, marker);
}

static bool make_twin(struct queue *queue)
{
    const struct vendor *vendor = queue->vendor;
    u64 context, device;

    if (!GET_INFO(vendor, GetCommandQueueInfo, queue->handle, CL_QUEUE_CONTEXT, &context) ||
        !GET_INFO(vendor, GetCommandQueueInfo, queue->handle, CL_QUEUE_DEVICE, &device))
        return false;

    const u64 twin = ASK(vendor, CreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    struct queue *of_twin = twin ? add_queue(twin) : NULL;

    queue->newcomers_linked = newcomers;
    if (!of_twin || !order_behind(vendor, queue->handle, twin)) {
        if (twin)
            ASK(vendor, ReleaseCommandQueue, twin);
        return false;
    }
    of_twin->original = queue->handle;
    queue->twin = twin;
    ASK(vendor, RetainCommandQueue, queue->handle);
    ASK(vendor, Flush, queue->handle);
    return true;
}

static enum queue_verdict examine_queue(struct queue *queue)
{
    struct vendor *vendor = queue->vendor;
    u64 properties, list[3] = {0};
    size_t list_size = 0;

    if (!GET_INFO(vendor, GetCommandQueueInfo, queue->handle, CL_QUEUE_PROPERTIES, &properties))
        return QUEUE_TWIN_REFUSED;
    if (properties & CL_QUEUE_PROFILING_ENABLE || vendor->without_profiling == GIVES_TIMES)
        return QUEUE_TIMED;
    if (!vendor->functions[SLOT_EnqueueBarrierWithWaitList] ||
        !vendor->functions[SLOT_CreateCommandQueue])
        return QUEUE_TWIN_REFUSED;
    if (vendor->functions[SLOT_CreateBufferWithProperties]) {
        ASK(vendor, GetCommandQueueInfo, queue->handle, CL_QUEUE_PROPERTIES_ARRAY, 0, 0,
            (u64)&list_size);
        (void)GET_INFO(vendor, GetCommandQueueInfo, queue->handle, CL_QUEUE_PROPERTIES_ARRAY,
                       &list);
    }
    if (properties || list_size > sizeof(list) || (list[0] && list[0] != CL_QUEUE_PROPERTIES))
        return QUEUE_HAS_ODD_PROPERTIES;
    if (vendor->has_side_door)
        return QUEUE_HAS_SIDE_DOOR;
    learn_answer_without_profiling(vendor, queue->handle);
    return vendor->without_profiling == GIVES_TIMES || make_twin(queue) ? QUEUE_TIMED
                                                                        : QUEUE_TWIN_REFUSED;
}

static void retire_twin(struct queue *queue)
{
    const struct vendor *vendor = queue->vendor;
    const u64 twin = queue->twin;

    queue->verdict = QUEUE_UNEXAMINED;
    if (!twin)
        return;
    if (!order_behind(vendor, twin, queue->handle))
        ASK(vendor, Finish, twin);
    queue->twin = 0;
    ASK(vendor, Flush, twin);
    ASK(vendor, ReleaseCommandQueue, twin);
    ASK(vendor, ReleaseCommandQueue, queue->handle);
}

/* Where a call goes. */
struct route {
    struct queue *queue; /* to leave when the call returns; may be null */
    u64 handle;
    enum queue_verdict verdict;
};

ALWAYS_INLINE bool must_retire(const struct queue *queue)
{
    return queue->twin && (!session.has_opencl || queue->vendor->has_side_door);
}

ALWAYS_INLINE bool must_change(const struct queue *queue)
{
    return must_retire(queue) || (queue->verdict == QUEUE_UNEXAMINED && session.has_opencl) ||
           (queue->twin && queue->newcomers_linked != newcomers);
}

ALWAYS_INLINE void leave_queue(struct queue *queue)
{
    __sync_fetch_and_sub(&queue->users, 1);
}

static struct route settle_queue(struct vendor *vendor, u64 handle)
{
    struct queue *queue = known_queue(handle) ?: add_queue(handle);

    if (!queue)
        return (struct route){NULL, handle, QUEUE_TWIN_REFUSED};
    pthread_mutex_lock(&queue->lock);
    queue->is_settled = false;
    queue->original = 0;
    queue->vendor = vendor;
    if (__sync_fetch_and_add(&queue->users, 1) == 0) {
        if (must_retire(queue))
            retire_twin(queue);
        if (queue->verdict == QUEUE_UNEXAMINED && session.has_opencl)
            queue->verdict = examine_queue(queue);
    }
    /* A thread's last call from before the agent came may have reached the original late. */
    if (queue->twin && queue->newcomers_linked != newcomers) {
        const u32 seen = newcomers;

        order_behind(vendor, handle, queue->twin);
        queue->newcomers_linked = seen;
        ASK(vendor, Flush, handle);
    }

    const struct route route = {queue, queue->twin ?: handle, queue->verdict};

    __atomic_store_n(&queue->is_settled, true, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&queue->lock);
    return route;
}

ALWAYS_INLINE struct route enter_queue(struct vendor *vendor, u64 handle)
{
    struct queue *queue = known_queue(handle);

    if (queue) {
        __sync_fetch_and_add(&queue->users, 1);
        if (__atomic_load_n(&queue->is_settled, __ATOMIC_ACQUIRE) && !queue->original &&
            queue->vendor == vendor && !must_change(queue))
            return (struct route){queue, queue->twin ?: handle, queue->verdict};
        leave_queue(queue);
    }
    return settle_queue(vendor, handle);
}

static void retire_if_idle(struct queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    queue->is_settled = false;
    if (__sync_fetch_and_add(&queue->users, 1) == 0)
        retire_twin(queue);
    leave_queue(queue);
    pthread_mutex_unlock(&queue->lock);
}

/* A twin that is in use goes at its queue's next call. */
static void retire_idle_twins(void)
{
    for (int i = 0; i < QUEUE_BUCKETS; i++)
        for (struct queue *queue = __atomic_load_n(&queues[i], __ATOMIC_ACQUIRE); queue;
             queue = queue->next)
            if (must_retire(queue))
                retire_if_idle(queue);
}
