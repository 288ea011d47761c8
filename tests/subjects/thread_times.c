/* Threads that spin, sleep and move between CPUs, and then print what the kernel tells them. */
#include <pthread.h>
#include <sys/resource.h>

#include "units.h"

#define SLEEPS 50

static void *spin_and_sleep(void *name)
{
    long long start_ns = now_ns(), on_cpu_ns, runnable_ns;
    struct rusage usage;
    char line[100];

    pthread_setname_np(pthread_self(), name);
    for (int i = 0; i < SLEEPS; i++) {
        work(8);
        usleep(2000);
    }

    FILE *times = fopen("/proc/thread-self/schedstat", "r");
    char *rest;

    REQUIRE(times && fgets(line, sizeof(line), times) && getrusage(RUSAGE_THREAD, &usage) == 0);
    fclose(times);
    on_cpu_ns = strtoll(line, &rest, 10);
    runnable_ns = strtoll(rest, NULL, 10);
    printf("thread %d %lld %lld %lld %ld %ld\n", gettid(), on_cpu_ns, runnable_ns,
           now_ns() - start_ns - on_cpu_ns - runnable_ns, usage.ru_nvcsw, usage.ru_nivcsw);
    return NULL;
}

int main(void)
{
    pthread_t threads[3];

    work(400);
    await_go();
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, spin_and_sleep, "spinner");
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
