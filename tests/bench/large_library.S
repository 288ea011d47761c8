/* 500 MB, shaped like a framework's library: 400,000 exported C++ functions, and constants. */
.macro define name
    .globl \name
    .type \name, @function
\name:
    .cfi_startproc
    push %rbx
    .fill 100, 3, 0xc0ff48 /* inc %rax */
    pop %rbx
    ret
    .cfi_endproc
    .size \name, . - \name
.endm

.macro define_next
    define _ZN9framework6native8operatorILi\@EE3runERKSt6vectorIlSaIlEEPKcl
.endm

.text
.rept 400000
    define_next
.endr

.section .rodata
.fill 285000000, 1, 'T'

.section .note.GNU-stack, "", @progbits
