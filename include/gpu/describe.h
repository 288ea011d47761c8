/* From a call's arguments to the launch or transfer that it asks for. */
#pragma once

#include "gpu/capture.h"

#define LAUNCH_LIST_STRIDE 56 /* hipLaunchParams and hipFunctionLaunchParams alike */

enum hip_memcpy_kind {
    HOST_TO_HOST,
    HOST_TO_DEVICE,
    DEVICE_TO_HOST,
    DEVICE_TO_DEVICE
};

ALWAYS_INLINE void read_dim3s(struct geometry *geometry, u64 grid_address, u64 block_address)
{
    u32 grid[3];

    read_target(grid, sizeof(grid), grid_address);
    read_target(geometry->block, sizeof(geometry->block), block_address);
    for (int i = 0; i < 3; i++)
        geometry->grid[i] = grid[i];
}

/* A global function, like the next, so that the verifier follows each form only once. */
SUBROUTINE int read_nd_range(struct geometry *geometry, u32 dimensions, u64 global, u64 local)
{
    for (u64 i = 0; geometry && i < 3; i++) {
        geometry->grid[i] = i < dimensions ? read_word(global + i * sizeof(u64)) : 1;
        if (local)
            geometry->block[i] = i < dimensions ? read_word(local + i * sizeof(u64)) : 1;
    }
    return 0;
}

/* The entry is the address of a GEOMETRY_STRUCT. */
SUBROUTINE int read_geometry(struct command *command, u64 entry)
{
    if (!command)
        return 0;

    const struct api_call *call = &command->call;
    struct geometry *geometry = &command->work.geometry;
    u64 first = call->geometry;

    *geometry =
        (struct geometry){ARGUMENT(command, queue), .shared_bytes = ARGUMENT(command, size)};
    switch (call->geometry_form) {
    case GEOMETRY_ND_RANGE:
        read_nd_range(geometry, slot_value(command, first), slot_value(command, first + 2),
                      slot_value(command, first + 3));
        break;
    case GEOMETRY_ONE_ITEM:
        *geometry = (struct geometry){geometry->queue, {1, 1, 1}, {1, 1, 1}, 0};
        break;
    case GEOMETRY_DIM3S:
        for (u64 i = 0; i < 3; i++) {
            geometry->grid[i] = (u32)(slot_value(command, first + i / 2) >> i % 2 * 32);
            geometry->block[i] = slot_value(command, first + 2 + i / 2) >> i % 2 * 32;
        }
        break;
    case GEOMETRY_DIM3_POINTERS:
        read_dim3s(geometry, slot_value(command, first), slot_value(command, first + 1));
        break;
    case GEOMETRY_SIX_NUMBERS:
    case GEOMETRY_SIX_NUMBERS_OF_ITEMS:
        for (u64 i = 0; i < 3; i++) {
            u64 block = geometry->block[i] = slot_value(command, first + 3 + i);
            u64 unit = call->geometry_form == GEOMETRY_SIX_NUMBERS ? 1 : block;

            geometry->grid[i] = ((u32)slot_value(command, first + i) + unit - 1) / unit;
        }
        break;
    case GEOMETRY_STRUCT:
        read_dim3s(geometry, entry + call->sizes_offset,
                   entry + call->sizes_offset + 3 * sizeof(u32));
        geometry->shared_bytes = read_half_word(entry + call->shared_offset);
        geometry->queue = read_word(entry + call->queue_offset);
        break;
    default:
        break;
    }
    return 0;
}

/* Fills in what follows from the queue. */
SUBROUTINE int place_work(struct command *command, const struct thread_history *history)
{
    if (!command || !history)
        return 0;

    struct work *work = &command->work;
    struct gpu_object *queue = queue_object(work->geometry.queue, command->call.api);

    work->tid = history->tid;
    work->call_index = history->calls;
    work->called_ns = command->called_ns;
    work->key.api = command->call.api;
    work->key.thread = command->thread;
    work->key.image = image;
    if (queue) {
        work->key.context = queue->context;
        work->key.device = queue->device;
    }
    if (work->key.api != API_HIP)
        return 0;
    if (!queue || gpu.hip_has_one_device)
        work->key.device = work->key.context = hip_device(history);
    /* A call that takes no stream uses one that can't be captured. */
    if (command->call.queue || command->call.geometry_form)
        work->key.capture = running_capture(stream_identity(work->geometry.queue, command->thread));
    return 0;
}

ALWAYS_INLINE void identify_kernel(struct work_key *key, u64 handle, u32 type)
{
    u64 id = type == WORK_HIP_GRAPH ? capture_of_graph(handle) : name_of_handle(handle, type);

    key->type = type;
    key->named = id;
    key->id = id ?: handle;
}

ALWAYS_INLINE void describe_launch(struct command *command, const struct thread_history *history,
                                   u64 index)
{
    u64 entry = ARGUMENT(command, geometry) + index * LAUNCH_LIST_STRIDE;

    command->work = (struct work){0};
    if (command->call.geometry_form == GEOMETRY_CONFIGURED)
        command->work.geometry = history->configured;
    else
        read_geometry(command, entry);
    identify_kernel(&command->work.key,
                    command->call.detail ? read_word(entry) : ARGUMENT(command, subject),
                    command->call.kind);
    place_work(command, history);
}

/* An end without a slot is an array or a symbol, and so on the device. */
ALWAYS_INLINE u32 side_of_end(const struct command *command, u32 slot, u32 said)
{
    return slot ? side_of(slot_value(command, slot), said) : SIDE_DEVICE;
}

SUBROUTINE int find_direction(struct command *command)
{
    if (!command)
        return 0;

    const struct api_call *call = &command->call;
    u32 direction = call->direction ? (u32)ARGUMENT(command, direction) : DEVICE_TO_DEVICE + 1;
    u32 from = SIDE_UNKNOWN, to = SIDE_UNKNOWN;

    if (call->kind == TRANSFER_WRITE)
        direction = HOST_TO_DEVICE;
    if (call->kind == TRANSFER_READ)
        direction = DEVICE_TO_HOST;
    if (direction <= DEVICE_TO_DEVICE) {
        from = direction >= DEVICE_TO_HOST ? SIDE_DEVICE : SIDE_HOST;
        to = direction % 2 ? SIDE_DEVICE : SIDE_HOST;
    }

    u32 source = side_of_end(command, call->source, from);
    u32 destination = side_of_end(command, call->destination, to);
    u32 kind = from ? kind_between(from, to) : kind_between(source, destination);

    command->work.key.id = kind;
    command->work.pageable = call->api == API_HIP && kind != TRANSFER_COPY &&
                             (source == SIDE_PAGEABLE || destination == SIDE_PAGEABLE);
    return 0;
}

SUBROUTINE int find_size(struct command *command)
{
    if (!command)
        return 0;

    const struct api_call *call = &command->call;
    struct work *work = &command->work;
    u64 region[3];

    work->bytes = ARGUMENT(command, size) << call->unit_log2;
    work->sized = call->size;
    if (call->detail)
        work->bytes *= ARGUMENT(command, detail);
    if (call->depth)
        work->bytes *= ARGUMENT(command, depth);
    if (call->region) {
        work->sized = read_target(region, sizeof(region), work->bytes);
        work->bytes = region[0] * region[1] * region[2];
    }
    if (call->image) {
        struct gpu_object *format = known_object(ARGUMENT(command, image));

        work->bytes *= format ? format->size : 0;
        work->sized = work->bytes;
    }
    return 0;
}

/* Rewrites the call as if it had passed the struct's fields as arguments. */
ALWAYS_INLINE void unpack_3d_parameters(struct command *command)
{
    enum {
        SOURCE_ARRAY = 0,
        SOURCE = 32,
        DESTINATION_ARRAY = 64,
        DESTINATION = 96,
        EXTENT = 128,
        KIND = 152
    };
    struct api_call *call = &command->call;
    u64 parameters = command->slots[1];

    command->slots[3] = read_word(parameters + SOURCE);
    command->slots[4] = read_word(parameters + DESTINATION);
    command->slots[5] = read_half_word(parameters + KIND);
    command->slots[6] = parameters + EXTENT;
    call->source = read_word(parameters + SOURCE_ARRAY) ? 0 : 3;
    call->destination = read_word(parameters + DESTINATION_ARRAY) ? 0 : 4;
    call->direction = 5;
    /* With an array, the width counts its elements, whose size is not known. */
    call->region = call->source && call->destination;
    call->size = call->region ? 6 : 0;
}

/*
 * An end has a host, a device and an array field. The enum that picks one changed its values in
 * HIP 6, so the end is known only if just one is set. Gives the address, or 0.
 */
SUBROUTINE u64 only_address_of_end(u64 fields)
{
    u64 host = read_word(fields), device = read_word(fields + sizeof(u64));

    return read_word(fields + 2 * sizeof(u64)) || (host && device) ? 0 : host | device;
}

ALWAYS_INLINE void unpack_2d_parameters(struct command *command)
{
    enum {
        SOURCE = 24,
        DESTINATION = 80,
        WIDTH = 112,
        HEIGHT = 120
    };
    struct api_call *call = &command->call;
    u64 parameters = command->slots[1];

    command->slots[3] = only_address_of_end(parameters + SOURCE);
    command->slots[4] = only_address_of_end(parameters + DESTINATION);
    command->slots[5] = read_word(parameters + WIDTH);
    command->slots[6] = read_word(parameters + HEIGHT);
    call->addresses = command->slots[3] && command->slots[4];
    call->source = 3;
    call->destination = 4;
    call->size = 5;
    call->detail = 6;
}

ALWAYS_INLINE void describe_transfer(struct command *command, const struct thread_history *history)
{
    const struct api_call *call = &command->call;
    struct work *work = &command->work;

    *work = (struct work){.key = {.id = call->kind, .type = WORK_TRANSFER},
                          .geometry.queue = ARGUMENT(command, queue)};
    work->blocking = call->always_blocks || (u32)ARGUMENT(command, blocking);
    place_work(command, history);
    if (call->parameters == PARAMETERS_2D)
        unpack_2d_parameters(command);
    if (call->parameters == PARAMETERS_3D)
        unpack_3d_parameters(command);
    if (call->addresses) {
        find_direction(command);
    } else if (call->api == API_OPENCL) {
        recover_memory(ARGUMENT(command, image), work->key.context, OBJECT_IMAGE);
        recover_memory(ARGUMENT(command, subject), work->key.context, OBJECT_IMAGE);
        recover_memory(ARGUMENT(command, source), work->key.context, OBJECT_BUFFER);
        recover_memory(ARGUMENT(command, destination), work->key.context, OBJECT_BUFFER);
    }
    find_size(command);
}
