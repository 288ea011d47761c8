/* The size of an OpenCL image's pixel. */
#pragma once

#include "gpu/arguments.h"

#define CL_MEM_OBJECT_BUFFER 0x10f0
#define CL_R 0x10b0
#define CL_SNORM_INT8 0x10d0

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

SUBROUTINE u64 pixel_size_at(u64 format)
{
    return pixel_size(read_half_word(format), read_half_word(format + sizeof(u32)));
}
