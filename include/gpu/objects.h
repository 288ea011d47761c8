/* Contexts, queues, memory and other objects: seen to be created, or recovered at first use. */
#pragma once

#include "gpu/addresses.h"
#include "gpu/evidence.h"
#include "gpu/kernel_names.h"
#include "gpu/pixels.h"

#define CL_QUEUE_OUT_OF_ORDER 1
#define CL_QUEUE_PROPERTIES 0x1093
#define CL_DEVICE_NAME 0x102b
#define CL_DEVICE_TYPE 0x1000
#define CL_DEVICE_TYPE_DEFAULT_OR_CPU 3
#define CL_DEVICE_TYPE_CPU 2
#define HIP_STREAM_PER_THREAD 2
#define MAX_QUEUE_PROPERTIES 8
#define MAX_DEVICES_PER_CALL 16

TABLE(objects, struct address_key, struct gpu_object, 262144);
TABLE(contexts, struct context_key, struct context_totals, 65536);

ALWAYS_INLINE struct gpu_object *known_object(u64 handle)
{
    struct address_key key = address_key(handle);

    return find_row(&objects, &key);
}

ALWAYS_INLINE struct context_totals *totals_of_context(u32 api, u32 context)
{
    struct context_key key = {api, context};

    return find_or_add(&contexts, &key, LOST_OBJECT_TABLE_FULL);
}

ALWAYS_INLINE u32 hip_device(const struct thread_history *history)
{
    return gpu.hip_has_one_device ? 1 : history->device;
}

/* A created object replaces what had its handle; of two threads that recover one, the first wins.
 */
LOCAL_SUBROUTINE int add_object(u64 handle, const struct gpu_object *object)
{
    struct address_key key = address_key(handle);

    bool added =
        object->created ? set_row(&objects, &key, object) : add_row(&objects, &key, object);

    if (!added && (object->created || !known_object(handle)))
        count_loss(LOST_OBJECT_TABLE_FULL, 1);
    if (!added || object->type > OBJECT_MANAGED_MEMORY || object->type == OBJECT_PINNED_MEMORY)
        return added;

    struct context_totals *totals = totals_of_context(object->api, object->context);

    if (!totals)
        return true;
    if (object->type == OBJECT_CONTEXT)
        totals->created = object->created;
    else if (object->type == OBJECT_QUEUE)
        __sync_fetch_and_add(&totals->queues, 1);
    else
        __sync_fetch_and_add(object->type == OBJECT_IMAGE ? &totals->images : &totals->buffers, 1);
    return true;
}

SUBROUTINE u32 context_number(u64 handle)
{
    struct gpu_object *known = known_object(handle);

    if (!known) {
        struct gpu_object context = {.context = __sync_fetch_and_add(&gpu.opencl_contexts, 1) + 1};

        add_object(handle, &context);
        known = known_object(handle);
    }
    return known && known->type == OBJECT_CONTEXT ? known->context : 0;
}

ALWAYS_INLINE struct gpu_object *device_object(u64 handle)
{
    struct address_key key = address_key(handle);
    struct gpu_object *device = find_or_add(&objects, &key, LOST_OBJECT_TABLE_FULL);

    if (device && device->type != OBJECT_DEVICE)
        *device = (struct gpu_object){.type = OBJECT_DEVICE};
    return device;
}

SUBROUTINE int recover_queue(u64 handle, u32 api)
{
    struct gpu_object queue = {.api = api, .type = OBJECT_QUEUE};

    if (api == API_HIP) {
        queue.device = queue.context = gpu.hip_has_one_device;
    } else {
        u64 context = inspect_queue(handle, &queue);

        if (context)
            queue.context = context_number(context);
    }
    return add_object(handle, &queue);
}

/* Null for HIP's default streams. */
ALWAYS_INLINE struct gpu_object *queue_object(u64 handle, u32 api)
{
    if (handle <= HIP_STREAM_PER_THREAD)
        return 0;

    struct gpu_object *queue = known_object(handle);

    if (queue)
        return queue->type == OBJECT_QUEUE ? queue : 0;
    recover_queue(handle, api);
    return known_object(handle);
}

/* Where the vendor does not tell, the caller's word is taken. */
SUBROUTINE int recover_memory(u64 handle, u32 context, u32 type_if_unreadable)
{
    if (!handle || known_object(handle))
        return 0;

    struct gpu_object memory = {.context = context, .type = type_if_unreadable};
    u64 its_context = inspect_memory(handle, &memory);

    if (its_context)
        memory.context = context_number(its_context);
    if (memory.type != OBJECT_TYPES)
        add_object(handle, &memory);
    return 0;
}

ALWAYS_INLINE bool holds_device_bytes(u32 type)
{
    return type == OBJECT_BUFFER || type == OBJECT_DEVICE_MEMORY || type == OBJECT_MANAGED_MEMORY;
}

ALWAYS_INLINE bool is_address_range(u32 type)
{
    return type >= OBJECT_DEVICE_MEMORY && type <= OBJECT_MANAGED_MEMORY;
}

SUBROUTINE int count_bytes(u32 api, u32 context, s64 change)
{
    struct context_totals *totals = totals_of_context(api, context);

    if (!totals)
        return 0;

    u64 live = __sync_fetch_and_add(&totals->live_bytes, change) + change,
        peak = totals->peak_bytes;

    if (change < 0)
        return 0;
    __sync_fetch_and_add(&totals->allocated_bytes, change);
    for (int tries = 0; tries < 8 && peak < live; tries++)
        peak = __sync_val_compare_and_swap(&totals->peak_bytes, peak, live);
    return 0;
}

SUBROUTINE u64 queue_properties(u64 list)
{
    for (u64 i = 0; i < MAX_QUEUE_PROPERTIES && list; i++, list += 2 * sizeof(u64)) {
        u64 name = read_word(list);

        if (name == CL_QUEUE_PROPERTIES)
            return read_word(list + sizeof(u64));
        if (!name)
            break;
    }
    return 0;
}

/*
 * The handle is put in out, or returned, or is the subject. Further arguments, by type:
 *   queue   source: its device; detail: its properties, as a list if region is set
 *   image   detail: its format
 *   kernel  detail: its name
 *   memory  size, times the pitch that detail points at
 */
SUBROUTINE int create_object(const struct command *command, struct thread_history *history)
{
    if (!command || !history)
        return 0;

    const struct api_call *call = &command->call;
    u64 detail = ARGUMENT(command, detail);
    u64 handle = call->out ? read_word(ARGUMENT(command, out))
                           : ARGUMENT(command, subject) ?: command->result;
    struct gpu_object object = {.size = ARGUMENT(command, size),
                                .references = 1,
                                .creator = command->function,
                                .api = call->api,
                                .type = call->kind,
                                .created = true};

    if (object.type == OBJECT_KERNEL)
        name_handle(handle, detail);
    /* A module's function needs no release. */
    if (!handle || (object.type == OBJECT_KERNEL && object.api == API_HIP))
        return 0;
    if (object.api == API_HIP) {
        struct gpu_object *stream = queue_object(ARGUMENT(command, queue), API_HIP);

        object.device = object.context = stream ? stream->context : hip_device(history);
    } else if (object.type == OBJECT_CONTEXT) {
        object.context = __sync_fetch_and_add(&gpu.opencl_contexts, 1) + 1;
    } else if (call->context) {
        object.context = context_number(ARGUMENT(command, context));
    } else if (call->source && object.type == OBJECT_BUFFER) {
        recover_memory(ARGUMENT(command, source), 0, OBJECT_BUFFER);

        struct gpu_object *parent = known_object(ARGUMENT(command, source));

        object.context = parent ? parent->context : 0;
    }
    if (object.type == OBJECT_QUEUE && object.api == API_OPENCL) {
        object.device = ARGUMENT(command, source);
        object.in_order =
            !((call->region ? queue_properties(detail) : detail) & CL_QUEUE_OUT_OF_ORDER);
        object.in_step = true;
        inspect_queue(handle, &object);
    }
    if (object.type == OBJECT_IMAGE)
        object.size = pixel_size_at(detail);
    if (is_address_range(object.type) && detail)
        object.size *= read_word(detail);
    if (!add_object(handle, &object))
        return 0;
    if (is_address_range(object.type))
        mark_range(handle, object.size,
                   object.type == OBJECT_DEVICE_MEMORY   ? SIDE_DEVICE
                   : object.type == OBJECT_PINNED_MEMORY ? SIDE_PINNED
                                                         : SIDE_MANAGED);
    if (holds_device_bytes(object.type))
        count_bytes(object.api, object.context, (s64)object.size);
    /* An allocation from a stream's pool is meant to be repeated. */
    if (call->size && !call->queue && object.size == history->freed_size) {
        history->freed_size = 0;
        count_evidence(command->thread, EVIDENCE_REALLOCATION, command->function, 0);
    }
    return 0;
}

ALWAYS_INLINE void retain_object(u64 handle)
{
    struct gpu_object *object = known_object(handle);

    if (object && object->created)
        __sync_fetch_and_add(&object->references, 1);
}

/* Call at the entry: by the return, another thread's new object may have the same handle. */
SUBROUTINE int release_object(u64 handle, u32 type, struct thread_history *history)
{
    struct address_key key = address_key(handle);
    struct gpu_object *object = find_row(&objects, &key);

    if (handle && !object && is_address_range(type))
        __sync_fetch_and_add(&gpu.learning_epoch, 1);
    /* A context's queues can outlive the program's hold on it, so its number is kept. */
    if (!history || !object || !object->created ||
        __sync_fetch_and_add(&object->references, -1) != 1 || object->type == OBJECT_CONTEXT)
        return 0;
    if (is_address_range(object->type))
        mark_range(handle, object->size, SIDE_UNKNOWN);
    if (holds_device_bytes(object->type) && object->size)
        count_bytes(object->api, object->context, -(s64)object->size);
    if (holds_device_bytes(object->type) || is_address_range(object->type))
        history->freed_size = object->size;
    remove_row(&objects, &key);
    return 0;
}

SUBROUTINE int note_device_type(u64 handle, u64 type)
{
    struct gpu_object *device = handle ? device_object(handle) : 0;

    if (device)
        device->not_cpu = !(type & CL_DEVICE_TYPE_CPU);
    return 0;
}

ALWAYS_INLINE void note_devices(const struct command *command)
{
    u32 types = ARGUMENT(command, subject), room = ARGUMENT(command, detail);
    u64 list = ARGUMENT(command, out), count_at = ARGUMENT(command, size);
    /* Without a count, only the first entry is sure to be filled. */
    u32 found = count_at ? read_half_word(count_at) : 1;

    if (!list || types & CL_DEVICE_TYPE_DEFAULT_OR_CPU)
        return;
    for (u64 i = 0; i < MAX_DEVICES_PER_CALL && i < room && i < found; i++)
        note_device_type(read_word(list + i * sizeof(u64)), types);
}

ALWAYS_INLINE void note_device_info(const struct command *command)
{
    u64 handle = ARGUMENT(command, subject), answer = ARGUMENT(command, out);
    u32 question = ARGUMENT(command, detail);

    if (answer && question == CL_DEVICE_TYPE)
        note_device_type(handle, read_word(answer));
    if (answer && question == CL_DEVICE_NAME) {
        struct gpu_object *device = device_object(handle);

        if (device)
            device->name = keep_name(answer);
    }
}
