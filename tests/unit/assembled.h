/* Machine code for the tests of the planners, written in assembly. */
#pragma once

#include "target/object.h"

#define CODE_ADDRESS 0x1000

#define ASSEMBLED(text)                                                                            \
    ({                                                                                             \
        const uint8_t *start, *end;                                                                \
        __asm__("lea 8f(%%rip), %0; lea 9f(%%rip), %1\n.pushsection .rodata\n"                     \
                ".intel_syntax noprefix\n8:" text "\n9:\n.att_syntax\n.popsection"                 \
                : "=r"(start), "=r"(end));                                                         \
        (struct code){start, CODE_ADDRESS, end - start};                                           \
    })
