/* Sorting and searching plain numbers. */
#pragma once

#include <stdint.h>

static inline int compare_u64(const void *left, const void *right)
{
    const uint64_t *a = left, *b = right;

    return (*a > *b) - (*a < *b);
}
