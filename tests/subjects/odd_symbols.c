/* Functions with several names, several versions or several bodies, and many plain ones. */
#include <pthread.h>
#include <string.h>

#include "subject.h"

static volatile int sink;

__attribute__((noinline)) void odd_original(void)
{
    sink++;
}

void a_longer_odd_alias(void) __attribute__((alias("odd_original")));

__attribute__((noinline)) static void odd_hidden(int number)
{
    sink += number;
}

/* The byte is no instruction. */
__asm__(".text; .type odd_garbled, @function; odd_garbled: ret; .byte 6; .size odd_garbled, 2");

#define TEN(make, n)                                                                               \
    make(n##0) make(n##1) make(n##2) make(n##3) make(n##4) make(n##5) make(n##6) make(n##7)        \
        make(n##8) make(n##9)
#define HUNDRED(make, n)                                                                           \
    TEN(make, n##0)                                                                                \
    TEN(make, n##1)                                                                                \
    TEN(make, n##2)                                                                                \
    TEN(make, n##3)                                                                                \
    TEN(make, n##4) TEN(make, n##5) TEN(make, n##6) TEN(make, n##7) TEN(make, n##8) TEN(make, n##9)
#define FIVE_HUNDRED(make, n)                                                                      \
    HUNDRED(make, n##0)                                                                            \
    HUNDRED(make, n##1) HUNDRED(make, n##2) HUNDRED(make, n##3) HUNDRED(make, n##4)
#define MANY(make)                                                                                 \
    FIVE_HUNDRED(make, 1) FIVE_HUNDRED(make, 2) FIVE_HUNDRED(make, 3) FIVE_HUNDRED(make, 4)
#define DEFINE(n)                                                                                  \
    __attribute__((noinline)) void many_##n(void)                                                  \
    {                                                                                              \
        sink = n;                                                                                  \
    }
#define USE(n) many_##n();

MANY(DEFINE)

int main(void)
{
    pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
    size_t (*volatile length)(const char *, const char *) = strspn;

    await_go();
    for (int i = 0; i < 7; i++) {
        odd_original();
        a_longer_odd_alias();
        odd_hidden(3);
        pthread_cond_broadcast(&condition);
        sink = (int)length("aab", "a");
        MANY(USE)
    }
    return 0;
}
