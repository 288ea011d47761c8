/* Functions whose entry and exit can share one probe, and tail callers on both sides of them. */
#include "subject.h"

#define FUNCTION(name, body)                                                                       \
    __asm__(".text; .type " #name ", @function; " #name ": " body "; .size " #name                 \
            ", . - " #name);                                                                       \
    void name(void)

FUNCTION(short_alone, "endbr64; mov $1, %eax; ret");
FUNCTION(short_early_caller, "jmp short_straight");
FUNCTION(short_straight, "endbr64; mov $2, %eax; ret");
FUNCTION(short_late_caller, "jmp short_straight");
FUNCTION(short_early_framer, "jmp short_framed");
FUNCTION(short_framed, "push %rbp; pop %rbp; ret");
FUNCTION(short_late_framer, "jmp short_framed");

/* The forwarder's return is seen on the branch, and so is its caller's. */
FUNCTION(unprobed, "ret");
FUNCTION(short_forwarder, "lea unprobed(%rip), %rax; jmp *%rax");
FUNCTION(short_asker,
         "push %rbx; call short_forwarder; xor %eax, %eax; jz 1f; ud2; 1: pop %rbx; ret");

int main(void)
{
    await_go();
    for (int i = 0; i < 7; i++) {
        short_alone();
        short_asker();
        short_early_caller();
        short_late_caller();
        short_early_framer();
        short_late_framer();
    }
    return 0;
}
