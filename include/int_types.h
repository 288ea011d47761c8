/* What code that compiles both for BPF and for the host may assume. */
#pragma once

#include <stdbool.h>

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long s64;

#define ALWAYS_INLINE static inline __attribute__((always_inline))

/* Hides a value's range from the compiler, which would drop a bound that the verifier needs. */
#define FORGET_RANGE(value) __asm__ volatile("" : "+r"(value))
