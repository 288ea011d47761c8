/* Calls OpenCL from processes and threads that begin and end in awkward ways. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "subject.h"

#define SMALL_STACK 65536

typedef int queue_function(void *queue);

static queue_function *clFinish;
static char **arguments;

static void *open_opencl(const char *name)
{
    void *library = dlopen(name, RTLD_NOW);

    REQUIRE(library);
    clFinish = dlsym(library, "clFinish");
    return library;
}

static void make_calls(int count)
{
    for (int i = 0; i < count; i++)
        CALL(clFinish, NULL);
}

static int number(int index)
{
    REQUIRE(arguments[index]);
    return (int)strtol(arguments[index], NULL, 10);
}

static void reap(pid_t child, int options)
{
    int status;

    REQUIRE(waitpid(child, &status, options) == child && status == 0);
}

static void calls(void)
{
    open_opencl("libOpenCL.so.1");
    make_calls(number(0));
}

/* A stop is a voluntary switch, of which a short program has no other. */
static void counts_stops(void)
{
    struct rusage usage;

    getrusage(RUSAGE_SELF, &usage);
    printf("stops %ld\n", usage.ru_nvcsw);
}

/* The first child opens the library itself. The others inherit it. */
static void forks(void)
{
    await_go();
    for (int i = 0; i < 3; i++) {
        pid_t child = fork();

        if (!child && !clFinish)
            open_opencl("libOpenCL.so.1");
        if (!child) {
            make_calls(11 + i);
            _exit(0);
        }
        reap(child, 0);
        open_opencl("libOpenCL.so.1");
        make_calls(5);
    }
}

/* The program's calls come from a vfork child's exec, from a fork child's, and from its own. */
static void execs(void)
{
    char *again[] = {"lifecycles", "calls", "7", NULL};
    pid_t child;

    open_opencl("libOpenCL.so.1");
    await_go();
    make_calls(3);
    REQUIRE(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, again, environ));
    reap(child, 0);
    if (!(child = fork()))
        execv("/proc/self/exe", again);
    reap(child, 0);
    execv("/proc/self/exe", again);
}

/* The child runs in its parent's memory, breakpoints and all. */
static void vforks(void)
{
    open_opencl("libOpenCL.so.1");
    await_go();
    for (int i = 0; i < 5; i++) {
        /* NOLINTBEGIN(clang-analyzer-*) */
        pid_t child = vfork();

        if (!child)
            _exit(!clFinish(NULL));
        /* NOLINTEND(clang-analyzer-*) */
        reap(child, 0);
        make_calls(3);
    }
}

/* Takes how many children call exec at once. A last one does not. */
static void spawns(void)
{
    pid_t child;

    open_opencl("libOpenCL.so.1");
    for (int i = 0; i < number(0); i++) {
        if (!(child = fork()))
            execl("/proc/self/exe", "lifecycles", "counts_stops", NULL);
        reap(child, 0);
    }
    if (!(child = fork())) {
        make_calls(7);
        _exit(0);
    }
    reap(child, 0);
}

/* The child stays for a while, and says who it is. */
static void forks_worker(void)
{
    open_opencl("libOpenCL.so.1");
    await_go();

    pid_t child = fork();

    if (!child) {
        printf("worker %d\n", getpid());
        _exit(getchar() != EOF);
    }
    reap(child, 0);
    make_calls(3);
}

/* Leaves a child, in a process group of its own, while that is getting its probes. */
static void abandons_child(void)
{
    if (!fork()) {
        setpgid(0, 0);
        open_opencl("libOpenCL.so.1");
        make_calls(7);
        _exit(0);
    }
    usleep(100000);
}

/* As a shell with job control does, and from before the child can run. */
static void waits_for_stops(void)
{
    char *again[] = {"lifecycles", "calls", "7", NULL};
    pid_t child;

    waitpid(-1, NULL, WUNTRACED | WNOHANG);
    REQUIRE(!posix_spawn(&child, "/proc/self/exe", NULL, NULL, again, environ));
    reap(child, WUNTRACED);
}

static void *do_nothing(void *unused)
{
    pause();
    return NULL;
}

/* Each library in turn, twice over, beside another thread. */
static void reopens(void)
{
    pthread_t other;

    pthread_create(&other, NULL, do_nothing, NULL);
    await_go();
    for (int round = 0; round < 2; round++) {
        for (char **name = arguments; *name; name++) {
            void *library = open_opencl(*name);

            make_calls(13);
            REQUIRE(!dlclose(library) && !dlopen(*name, RTLD_NOW | RTLD_NOLOAD));
        }
    }
}

/* Takes a library, and a command that writes another build over it. */
static void reloads(void)
{
    for (int round = 0; round < 2; round++) {
        void *library = open_opencl(arguments[0]);

        make_calls(13);
        REQUIRE(!dlclose(library) && !system(arguments[1])); /* NOLINT(cert-env33-c) */
    }
}

static void two_copies(void)
{
    open_opencl(arguments[0]);

    queue_function *first = clFinish;

    open_opencl(arguments[1]);
    REQUIRE(first != clFinish);
    await_go();
    make_calls(17);
    clFinish = first;
    make_calls(19);
}

static void *call_once(void *barrier)
{
    make_calls(1);
    if (barrier)
        pthread_barrier_wait(barrier);
    return NULL;
}

static pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, SMALL_STACK);
    REQUIRE(!pthread_create(&thread, &attributes, body, argument));
    return thread;
}

/* Takes how many live throughout, how many come and go, and perhaps how many calls to add. */
static void threads(void)
{
    static pthread_barrier_t end;

    open_opencl("libOpenCL.so.1");
    await_go();
    setvbuf(stdout, NULL, _IOFBF, 0);
    pthread_barrier_init(&end, NULL, number(0) + 1);
    for (int i = 0; i < number(0); i++)
        start_thread(call_once, &end);
    for (int i = 0; i < number(1); i++)
        pthread_join(start_thread(call_once, NULL), NULL);
    make_calls(arguments[2] ? number(2) : 0);
    pthread_barrier_wait(&end);
    fflush(stdout);
}

static void *call_after_go(void *unused)
{
    await_go();
    make_calls(23);
    pthread_join(start_thread(call_once, NULL), NULL);
    return NULL;
}

static void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    return call_after_go(NULL);
}

static void loses_main_thread(void)
{
    open_opencl("libOpenCL.so.1");
    start_thread(outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}

/* The main thread ends at the first line on stdin, and a library is opened after the second. */
static void *open_after_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    puts("alone");
    getchar();
    make_calls(3);
    open_opencl(arguments[0]);
    return call_after_go(NULL);
}

static void loses_main_thread_later(void)
{
    open_opencl("libOpenCL.so.1");
    start_thread(open_after_main, (void *)pthread_self());
    await_go();
    pthread_exit(NULL);
}

static void *exec_again(void *unused)
{
    execl("/proc/self/exe", "lifecycles", "calls", "7", NULL);
    return NULL;
}

static void execs_from_thread(void)
{
    open_opencl("libOpenCL.so.1");
    make_calls(3);
    pthread_join(start_thread(exec_again, NULL), NULL);
}

__attribute__((noinline)) static void spin_then_sleep(void)
{
    puts("spinning");
    while (access("sleep_now", F_OK))
        continue;
    puts("sleeping");
    getchar();
}

static void spins(void)
{
    await_go();
    spin_then_sleep();
}

static void second_thread(void)
{
    open_opencl("libOpenCL.so.1");
    pthread_join(start_thread(call_after_go, NULL), NULL);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {
        {"calls", calls},
        {"counts_stops", counts_stops},
        {"forks", forks},
        {"vforks", vforks},
        {"forks_worker", forks_worker},
        {"abandons_child", abandons_child},
        {"spawns", spawns},
        {"execs", execs},
        {"waits_for_stops", waits_for_stops},
        {"reopens", reopens},
        {"two_copies", two_copies},
        {"threads", threads},
        {"loses_main_thread", loses_main_thread},
        {"loses_main_thread_later", loses_main_thread_later},
        {"execs_from_thread", execs_from_thread},
        {"reloads", reloads},
        {"spins", spins},
        {"second_thread", second_thread},
    };

    setlinebuf(stdout);
    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof(ways) / sizeof(*ways); i++) {
        if (!strcmp(argv[1], ways[i].name)) {
            ways[i].run();
            return 0;
        }
    }
    return 2;
}
