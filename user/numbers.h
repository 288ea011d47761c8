/* Sorting and searching plain numbers. */
#pragma once

#include <stdint.h>
#include <string.h>

/* By copies, since a u64 is not a uint64_t to the optimizer. */
static inline int compare_u64(const void *left, const void *right)
{
    uint64_t a, b;

    memcpy(&a, left, sizeof(a));
    memcpy(&b, right, sizeof(b));
    return (a > b) - (a < b);
}
