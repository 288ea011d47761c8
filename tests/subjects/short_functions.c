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

/* Hot code with probes that are not its own: a rare function's exit, and a forwarder's return. */
FUNCTION(hot_callee, "push %rbx; pop %rbx; ret");
FUNCTION(hot_caller, "call short_forwarder; hot_return: push %rbx; pop %rbx; ret");
FUNCTION(short_rare, "jmp hot_callee");

#define BREAKPOINT 0xcc
#define MAX_HOT_CALLS 5000000

extern const volatile unsigned char hot_return[];

static int breakpoints(void)
{
    return (*(const volatile unsigned char *)hot_callee == BREAKPOINT) +
           (*hot_return == BREAKPOINT);
}

static int run_hot(void)
{
    short_rare();
    printf("breakpoints %d\n", breakpoints());
    for (int i = 0; i < MAX_HOT_CALLS && breakpoints(); i++) {
        hot_callee();
        hot_caller();
        if (i < 7000 && i % 1000 == 0)
            short_early_framer();
    }
    printf("breakpoints %d\n", breakpoints());
    return 0;
}

int main(int argc, char **argv)
{
    await_go();
    if (argc > 1)
        return run_hot();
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
