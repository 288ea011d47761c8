/*
 * Reads PoCL's objects. Their header differs by version and build, so the fields after it are found
 * by a test that only they pass: every object starts with the same dispatch table, and the first
 * such object that any other points at is its context.
 */
#pragma once

#include "gpu_platform.bpf.h"

#include "gpu/objects.h"

#define CL_MEM_OBJECT_IMAGE1D_BUFFER 0x10f6
#define OBJECT_WORDS 32
#define MAX_POCL_OBJECT_SIZE 1024

/* Set by user space once it has seen PoCL. Other vendors' objects are never read. */
volatile bool has_pocl;

ALWAYS_INLINE bool are_of_one_vendor(u64 object, u64 other)
{
    u64 dispatch = read_word(object);

    return dispatch && other != object && read_word(other) == dispatch;
}

/* The address of the field, or 0. */
__noinline u64 pocl_context_field(u64 object)
{
    u64 dispatch = has_pocl ? read_word(object) : 0;

    /* The header is at least a dispatch table, an id and a lock. */
    for (u64 word = 7; word < OBJECT_WORDS / 2 && dispatch; word++) {
        u64 other = read_word(object + word * sizeof(u64));

        if (other > PAGE_SIZE && other != object && read_word(other) == dispatch)
            return object + word * sizeof(u64);
    }
    return 0;
}

/* An image holds its channel order and type side by side, as a cl_image_format does. */
__noinline u64 pocl_pixel_size(u64 image)
{
    u64 size = 0;

    for (u64 offset = 0; offset < MAX_POCL_OBJECT_SIZE / 2 && !size; offset += sizeof(u32))
        size = pixel_size_at(image + offset);
    return size;
}

__noinline int is_profile_name(u64 text)
{
    const u64 full_pro = 0x4f52505f4c4c5546, embedded = 0x4445444445424d45;
    u64 start = text > PAGE_SIZE ? read_word(text) : 0;

    return start == full_pro || start == embedded;
}

/* A device has, in a row: its name, vendor, driver version, and "FULL_PROFILE" or the like. */
__noinline u64 pocl_device_name(u64 device)
{
    for (u64 offset = 0; offset < MAX_POCL_OBJECT_SIZE; offset += sizeof(u64))
        if (is_profile_name(read_word(device + offset + 3 * sizeof(u64))))
            return read_word(device + offset);
    return 0;
}

/* PoCL's queue has its context, device and properties in a row. */
__noinline u64 inspect_queue(u64 handle, struct gpu_object *queue)
{
    u64 field = pocl_context_field(handle), device = read_word(field + sizeof(u64));

    if (!queue || !field || !are_of_one_vendor(handle, device))
        return 0;

    /* Only PoCL's device has its name where this looks. */
    if (!pocl_device_name(device))
        return 0;
    queue->on_pocl = true;
    queue->device = device;
    queue->in_order = !(read_word(field + 2 * sizeof(u64)) & CL_QUEUE_OUT_OF_ORDER);
    return read_word(field);
}

/* Until a queue's first submission. Where it is read, the BPF stack is too deep to copy a name. */
ALWAYS_INLINE void name_device_of(const struct gpu_object *queue)
{
    struct gpu_object *device =
        queue->on_pocl && !queue->submitter ? device_object(queue->device) : 0;

    if (device && !device->name)
        device->name = keep_name(pocl_device_name(queue->device));
}

/* Its memory object has its type after its context. */
ALWAYS_INLINE u64 inspect_memory(u64 handle, struct gpu_object *memory)
{
    u64 field = pocl_context_field(handle);
    u32 type = field ? read_half_word(field + sizeof(u64)) : 0;

    if (type < CL_MEM_OBJECT_BUFFER || type > CL_MEM_OBJECT_IMAGE1D_BUFFER)
        return 0;
    memory->type = type == CL_MEM_OBJECT_BUFFER ? OBJECT_BUFFER : OBJECT_IMAGE;
    if (memory->type == OBJECT_IMAGE)
        memory->size = pocl_pixel_size(handle);
    return read_word(field);
}

ALWAYS_INLINE void note_argument(const struct command *command)
{
    if (ARGUMENT(command, size) != sizeof(u64) || !has_pocl)
        return;

    u64 value = read_word(ARGUMENT(command, detail));

    if (value > PAGE_SIZE && !known_object(value) &&
        are_of_one_vendor(ARGUMENT(command, subject), value))
        recover_memory(value, 0, OBJECT_TYPES);
}
