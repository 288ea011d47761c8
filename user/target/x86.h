/*
 * What is particular to x86-64, apart from the decoding of its instructions in probe/ and the
 * registers that runtime/ and bpf/ name.
 */
#pragma once

#include <elf.h>

#ifndef __x86_64__
#error "bpfprof decodes and probes x86-64 code, and this compiler builds for another processor"
#endif

#define PROCESSOR_NAME "x86-64"
#define PROCESSOR_IN_ELF EM_X86_64
#define THREAD_OFFSET_RELOCATION R_X86_64_TPOFF64
#define BREAKPOINT 0xcc

/* In /proc/PID/status. */
#define SHADOW_STACK_FIELD "x86_Thread_features"
#define SHADOW_STACK_WORD "shstk"

/* Functions that do nothing. The kernel emulates the first one's first instruction. */
#define EMULATED_FUNCTION "push %rbx; pop %rbx; ret"
#define STEPPED_FUNCTION "xor %eax, %eax; ret"
