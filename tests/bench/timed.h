/* A benchmark's subject runs its loop for each line on stdin, and at least once. */
#pragma once

#include "subject.h"

/* Prints the nanoseconds that each turn took. */
static inline void report_turns(const char *name, long long start_ns, long turns)
{
    printf("time %s %.1f\n", name, (double)(now_ns() - start_ns) / (double)turns);
}

#define TIME_TURNS(name, turns, ...)                                                               \
    do {                                                                                           \
        long long start_ns = now_ns();                                                             \
                                                                                                   \
        for (long turn = 1; turn <= (turns); turn++)                                               \
            __VA_ARGS__;                                                                           \
        report_turns(name, start_ns, turns);                                                       \
    } while (0)

static inline int is_asked_again(void)
{
    puts("done");
    fflush(stdout);
    return getchar() != EOF;
}

static inline long number_in(const char *text)
{
    return strtol(text, NULL, 10);
}
