/*
 * A single thread with HIP loaded, so that the agent can only come in through it. It checks its
 * own work until stdin ends. Takes what to do, and a seccomp filter to do it under.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <immintrin.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "subject.h"

#define SLEEP_NS 200000000

static int is_told_to_end(void)
{
    return poll(&(struct pollfd){.events = POLLIN}, 1, 0);
}

static void allocate(void)
{
    static char *blocks[257];

    for (unsigned i = 0; i < 100000; i++) {
        char **block = &blocks[i * 31 % 257];

        REQUIRE(!*block || **block == (char)(block - blocks));
        free(*block);
        *block = malloc(1 + i * 7919 % 9000);
        **block = (char)(block - blocks);
    }
}

static void load_library(void)
{
    void *library = dlopen("libanl.so.1", RTLD_NOW);

    REQUIRE(library && dlclose(library) == 0);
    for (volatile int i = 0; i < 5000; i++)
        continue;
}

/* The sums, the red zone and errno must all come through an injection. */
__attribute__((target("avx2"), noinline)) static int add_vectors(void)
{
    const long turns = 3000000;
    volatile long in_red_zone[8] = {1, 2, 3, 4, 5, 6, 7, 8};
    __m256d sums = _mm256_setzero_pd();

    for (long i = 0; i < turns; i++) {
        sums += _mm256_set_pd(4, 3, 2, 1);
        __asm__ volatile("" : "+x"(sums));
    }
    for (int i = 0; i < 8; i++)
        if (in_red_zone[i] != i + 1 || sums[i % 4] != (double)turns * (i % 4 + 1))
            return 0;
    return 1;
}

static void compute(void)
{
    errno = EDOM;
    REQUIRE(add_vectors() && *(volatile int *)&errno == EDOM);
}

static void sleep_in_full(void)
{
    const long long start_ns = now_ns();

    REQUIRE(nanosleep(&(struct timespec){.tv_nsec = SLEEP_NS}, NULL) == 0);
    REQUIRE(now_ns() - start_ns >= SLEEP_NS);
}

static void stay_in_handler(int signal)
{
    poll(&(struct pollfd){.events = POLLIN}, 1, -1);
}

static void handle_signal(void)
{
    signal(SIGUSR1, stay_in_handler);
    raise(SIGUSR1);
}

static void in_read(void)
{
    REQUIRE(read(0, &(char){0}, 1) == 0);
}

static void in_select(void)
{
    fd_set input = {0};

    FD_SET(0, &input);
    REQUIRE(select(1, &input, NULL, NULL, NULL) == 1);
}

static void in_epoll(void)
{
    struct epoll_event event = {.events = EPOLLIN};
    const int set = epoll_create1(0);

    REQUIRE(epoll_ctl(set, EPOLL_CTL_ADD, 0, &event) == 0 &&
            epoll_wait(set, &event, 1, 100000) == 1);
}

/* A child that ends these waits when stdin does. */
static int has_forked_and_waited(void)
{
    return fork() == 0 && read(0, &(char){0}, 1) == 0;
}

static void in_accept(void)
{
    const struct sockaddr_un address = {AF_UNIX, "socket"};
    const int server = socket(AF_UNIX, SOCK_STREAM, 0);

    unlink(address.sun_path);
    REQUIRE(bind(server, (void *)&address, sizeof(address)) == 0 && listen(server, 1) == 0);
    if (has_forked_and_waited())
        _exit(connect(socket(AF_UNIX, SOCK_STREAM, 0), (void *)&address, sizeof(address)));
    REQUIRE(accept(server, NULL, NULL) >= 0);
}

static void in_futex(void)
{
    sem_t *done =
        mmap(NULL, sizeof(*done), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    sem_init(done, 1, 0);
    if (has_forked_and_waited())
        _exit(sem_post(done));
    REQUIRE(sem_wait(done) == 0);
}

static void in_wait(void)
{
    if (has_forked_and_waited())
        _exit(0);
    REQUIRE(wait(NULL) > 0);
}

static void in_sigwait(void)
{
    sigset_t child_ends;

    sigemptyset(&child_ends);
    sigaddset(&child_ends, SIGCHLD);
    sigprocmask(SIG_BLOCK, &child_ends, NULL);
    if (has_forked_and_waited())
        _exit(0);
    REQUIRE(sigwaitinfo(&child_ends, NULL) == SIGCHLD);
}

/* As Docker's does, it answers clone3 with ENOSYS, and what else it dislikes with EPERM. */
static void filter_calls(const char *kind)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clone3, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_unshare, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, strcmp(kind, "strict") ? SYS_bpf : SYS_memfd_create, 0,
                 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){sizeof(rules) / sizeof(*rules), rules}) == 0);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } modes[] = {{"malloc", allocate},     {"dlopen", load_library},   {"vectors", compute},
                 {"sleep", sleep_in_full}, {"handler", handle_signal}, {"read", in_read},
                 {"select", in_select},    {"epoll", in_epoll},        {"accept", in_accept},
                 {"futex", in_futex},      {"wait", in_wait},          {"sigwait", in_sigwait}};
    size_t mode = 0;

    REQUIRE(argc >= 2 && dlopen("libamdhip64.so.5", RTLD_NOW));
    while (strcmp(modes[mode].name, argv[1]) != 0)
        REQUIRE(++mode < sizeof(modes) / sizeof(*modes));
    if (argc > 2)
        filter_calls(argv[2]);
    puts("ready");
    fflush(stdout);
    do
        modes[mode].run();
    while (!is_told_to_end());
    puts("unharmed");
    return 0;
}
