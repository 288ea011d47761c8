/*
 * Reads PoCL's objects. Their header differs by version and build, so the fields after it are found
 * by a test that only they pass: every object starts with the same dispatch table, and the first
 * such object that any other points at is its context.
 */
#pragma once

#include "arguments.bpf.h"
#include "kernel_names.bpf.h"

#define CL_MEM_OBJECT_BUFFER 0x10f0
#define CL_MEM_OBJECT_IMAGE1D_BUFFER 0x10f6
#define CL_R 0x10b0
#define CL_SNORM_INT8 0x10d0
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

/* 0 for a format that is not known here. */
ALWAYS_INLINE u64 pixel_size(u32 order, u32 type)
{
    /* From CL_R on; 0 for the orders whose padding is not fixed. */
    static const u8 channels[] = {1, 1, 2, 2, 0, 4, 4, 4, 1, 1, 0, 0, 0, 1, 0, 0, 0, 4, 4, 4};
    /* From CL_SNORM_INT8 on; negative for the types that pack a whole pixel. */
    static const signed char bytes[] = {1, 2, 1, 2, -2, -2, -4, 1, 2, 4, 1, 2, 4, 2, 4, 0, -4};
    u64 order_index = order - CL_R, type_index = type - CL_SNORM_INT8;

    FORGET_RANGE(order_index);
    FORGET_RANGE(type_index);
    if (order_index >= sizeof(channels) || type_index >= sizeof(bytes))
        return 0;
    return bytes[type_index] < 0 ? -bytes[type_index] : bytes[type_index] * channels[order_index];
}

__noinline u64 pixel_size_at(u64 format)
{
    return pixel_size(read_half_word(format), read_half_word(format + sizeof(u32)));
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
