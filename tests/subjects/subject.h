/*
 * What the programs that the tests profile share. Each prints "ready", waits for a line on stdin,
 * and then prints one line for each thing that it does: the truth to compare a profile with.
 */
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            fprintf(stderr, "%s:%d: %s failed\n", __FILE__, __LINE__, #condition);                 \
            exit(1);                                                                               \
        }                                                                                          \
    } while (0)

/* Makes a call, and notes it. */
#define CALL(function, ...) (note_call(#function), function(__VA_ARGS__))

/* For a call that returns a status. */
#define OK(function, ...) REQUIRE(CALL(function, __VA_ARGS__) == 0)

static inline void note_call(const char *function)
{
    printf("call %d %s\n", gettid(), function);
}

static inline void note_launch(const char *kernel)
{
    printf("launch %s\n", kernel);
}

static inline void note_transfer(const char *kind, size_t bytes)
{
    printf("transfer %s %zu\n", kind, bytes);
}

static inline void await_go(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

static inline long long now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}
