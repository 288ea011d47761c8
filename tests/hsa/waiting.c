/* Time, threads and waiting. */
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

#include "stand_in.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;

uint64_t now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

void start_thread(void *(*run)(void *), void *argument)
{
    pthread_t thread;

    if (pthread_create(&thread, NULL, run, argument))
        abort();
    pthread_detach(thread);
}

bool wait_until(bool (*ready)(void *), void *context, uint64_t timeout_ns)
{
    const uint64_t longest_ns = 3600 * NS_PER_SECOND;
    uint64_t end_ns = now_ns() + (timeout_ns < longest_ns ? timeout_ns : longest_ns);
    struct timespec end = {(time_t)(end_ns / NS_PER_SECOND), (long)(end_ns % NS_PER_SECOND)};
    bool done;

    pthread_mutex_lock(&lock);
    while (!(done = ready(context)) && now_ns() < end_ns)
        pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &end);
    pthread_mutex_unlock(&lock);
    return done;
}

void announce_change(void)
{
    pthread_mutex_lock(&lock);
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}
