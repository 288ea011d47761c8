/* Takes turns, threads and functions: each thread calls so many of 5,000 functions in rotation. */
#include <pthread.h>

#include "timed.h"

#define FUNCTIONS 5000
#define FUNCTION_SIZE 16
#define MAX_THREADS 256

/* Each has one emulated probe at its entry, and one at its exit. */
__asm__(".macro define\n"
        ".type many_\\@, @function\n"
        "many_\\@: push %rbx; call nothing; pop %rbx; jmp 1f; 1: ret\n"
        ".size many_\\@, . - many_\\@\n"
        ".balign 16\n"
        ".endm\n"
        ".text; nothing: ret; .balign 16; first_function:\n"
        ".rept 5000; define; .endr\n");

extern char first_function[];
static long turns, threads, functions;
static pthread_barrier_t gate;

static void *call_in_rotation(void *unused)
{
    for (;;) {
        pthread_barrier_wait(&gate);
        for (long turn = 0; turn < turns / threads; turn++)
            ((void (*)(void))(first_function + turn % functions * FUNCTION_SIZE))();
        pthread_barrier_wait(&gate);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    REQUIRE(argc == 4);
    turns = number_in(argv[1]);
    threads = number_in(argv[2]);
    functions = number_in(argv[3]);
    REQUIRE(threads > 0 && threads <= MAX_THREADS && functions > 0 && functions <= FUNCTIONS);
    pthread_barrier_init(&gate, NULL, threads + 1);
    for (long i = 0; i < threads; i++)
        REQUIRE(pthread_create(&thread, NULL, call_in_rotation, NULL) == 0);
    await_go();
    do {
        long long start_ns = now_ns();

        pthread_barrier_wait(&gate);
        pthread_barrier_wait(&gate);
        report_turns("call", start_ns, turns);
    } while (is_asked_again());
    return 0;
}
