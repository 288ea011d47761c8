/* OpenCL calls in particular places: nested, deep in a stack, on a fiber, never returning. */
#include <alloca.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <setjmp.h>
#include <stddef.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>

#include "opencl_setup.h"

static jmp_buf escape;

static void cheap_call(void)
{
    cl_uint count;

    REQUIRE(!CALL(clGetContextInfo, context, CL_CONTEXT_NUM_DEVICES, sizeof(count), &count, NULL));
}

static cl_event new_event(void)
{
    return CALL(clCreateUserEvent, context, NULL);
}

/* PoCL runs the callback of a finished event at once, inside clSetEventCallback. */
static void call_back(void (*callback)(cl_event, cl_int, void *), void *data)
{
    cl_event event = new_event();

    CALL(clSetUserEventStatus, event, CL_COMPLETE);
    CALL(clSetEventCallback, event, CL_COMPLETE, callback, data);
}

static void descend(cl_event event, cl_int status, void *levels_left)
{
    usleep(1000);
    if (--*(int *)levels_left > 0)
        call_back(descend, levels_left);
    else
        cheap_call();
}

static void nest(int depth)
{
    int levels_left = depth - 1;

    call_back(descend, &levels_left);
}

static void *call_from_deep(void *bytes)
{
    *(volatile char *)alloca((size_t)bytes) = 0;
    cheap_call();
    printf("stack %d %zu\n", gettid(), (size_t)bytes);
    return NULL;
}

static void *call_from_fiber(void *unused)
{
    static char stack[1 << 16];
    ucontext_t fiber, home;

    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof(stack)};
    fiber.uc_link = &home;
    makecontext(&fiber, cheap_call, 0);
    swapcontext(&home, &fiber);
    printf("fiber %d\n", gettid());
    return NULL;
}

static void in_thread(void *(*run)(void *), size_t argument)
{
    pthread_t thread;

    pthread_create(&thread, NULL, run, (void *)argument);
    pthread_join(thread, NULL);
}

static void use_stacks(int unused)
{
    call_from_deep((void *)1000003);
    in_thread(call_from_deep, 300007);
    in_thread(call_from_fiber, 0);
}

static void jump_out(cl_event event, cl_int status, void *unused)
{
    longjmp(escape, 1);
}

static void unwind(int times)
{
    for (volatile int i = 0; i < times; i++) {
        if (!setjmp(escape))
            call_back(jump_out, NULL);
        /* From above the abandoned frame, and from below it. */
        call_from_deep((void *)(i % 2 ? 8UL : 4096UL));
    }
}

static void *finish_later(void *event)
{
    usleep(10000 + random() % 20000);
    CALL(clSetUserEventStatus, event, CL_COMPLETE);
    return NULL;
}

static void wait_known_times(int times)
{
    for (int i = 0; i < times; i++) {
        cl_event event = new_event();
        pthread_t thread;

        pthread_create(&thread, NULL, finish_later, event);

        long long start_ns = now_ns();

        clWaitForEvents(1, &event);
        printf("waited %lld\n", now_ns() - start_ns);
        pthread_join(thread, NULL);
    }
}

/* The child has the parent's breakpoints, but is another process. */
static void call_in_child_too(int times)
{
    fflush(stdout);

    pid_t child = fork();
    int status;

    for (int i = 0; i < times; i++)
        cheap_call();
    if (child == 0)
        _exit(0);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

static void wait_forever(int unused)
{
    cl_event event = new_event();

    puts("waiting");
    fflush(stdout);
    clWaitForEvents(1, &event);
}

static void call_until_input_ends(int unused)
{
    long long calls = 0;
    cl_uint count;

    for (; getchar() != EOF; calls++)
        for (int i = 0; i < 20000; i++)
            REQUIRE(
                !clGetContextInfo(context, CL_CONTEXT_NUM_DEVICES, sizeof(count), &count, NULL) &&
                count == 1);
    printf("rounds %lld\n", calls);
}

/* Like a container's filter: a system call newer than it knows of is fatal. */
static void forbid_uretprobe_syscall(void)
{
    const int sys_uretprobe = 335;
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, sys_uretprobe, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {sizeof(rules) / sizeof(rules[0]), rules};

    REQUIRE(!prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    REQUIRE(!prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(int);
    } modes[] = {{"nest", nest},
                 {"stacks", use_stacks},
                 {"unwind", unwind},
                 {"wait", wait_known_times},
                 {"hang", wait_forever},
                 {"fork", call_in_child_too},
                 {"busy", call_until_input_ends}};

    REQUIRE(argc == 3);
    set_up_opencl("kernel void unused(void) {}");
    if (getenv("WITH_SECCOMP"))
        forbid_uretprobe_syscall();
    await_go();
    for (size_t i = 0; i < sizeof(modes) / sizeof(modes[0]); i++)
        if (strcmp(argv[1], modes[i].name) == 0)
            modes[i].run((int)strtol(argv[2], NULL, 10));
    return 0;
}
