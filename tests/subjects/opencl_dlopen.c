/* A threaded program that opens an unrelated library, and then the OpenCL loader that it is given.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>

#include "subject.h"

static volatile int interruptions;

static void *count_interruptions(void *unused)
{
    struct epoll_event event;

    for (int poller = epoll_create1(0);;)
        if (epoll_wait(poller, &event, 1, -1) < 0 && errno == EINTR)
            interruptions++;
    return NULL;
}

/* As an inline hook would. The function is never called. */
static void patch(unsigned char *function)
{
    size_t page_size = getpagesize();

    REQUIRE(!mprotect(function - (size_t)function % page_size, page_size,
                      PROT_READ | PROT_WRITE | PROT_EXEC));
    *function = 0xe9;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    REQUIRE(argc == 2);
    pthread_create(&thread, NULL, count_interruptions, NULL);
    if (getenv("WITH_PATCH"))
        patch(dlsym(dlopen(argv[1], RTLD_NOW), "clFlush"));
    await_go();
    usleep(50000);
    REQUIRE(dlopen("libm.so.6", RTLD_NOW));
    usleep(50000);
    printf("interruptions %d\n", interruptions);

    void *loader = dlopen(argv[1], RTLD_NOW);

    REQUIRE(loader);

    int (*clFinish)(void *) = dlsym(loader, "clFinish");

    await_go();
    for (int i = 0; i < 101; i++)
        CALL(clFinish, NULL);
    return 0;
}
