/* Every way for a call to end, by the argument's name. Each function counts its own calls. */
#include <alloca.h>
#include <csetjmp>
#include <csignal>
#include <stdexcept>
#include <thread>
#include <ucontext.h>

#include "units.h"

#define PROBED extern "C" __attribute__((noinline))

struct counter {
    const char *name;
    long calls;
};

#define COUNT()                                                                                    \
    __attribute__((section("counters"), used)) static counter own = {__func__, 0};                 \
    __atomic_fetch_add(&own.calls, 1, __ATOMIC_RELAXED)

/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-*): the linker names them. */
extern counter __start_counters[], __stop_counters[];

static volatile int sink;

static void sleep_units(int units)
{
    long long start_ns = now_ns(), start_cpu_ns = cpu_ns();

    usleep(units * UNIT_NS / 1000);
    printf("slept %lld\n", now_ns() - start_ns - (cpu_ns() - start_cpu_ns));
}

PROBED void t_leaf(int units)
{
    COUNT();
    sink = (int)work(units);
}

PROBED void t_sleeper()
{
    COUNT();
    work(2);
    sleep_units(20);
    sink = 0;
}

PROBED void t_outer()
{
    COUNT();
    work(4);
    t_leaf(6);
    t_sleeper();
    t_leaf(2);
    sink = 0;
}

static long long times()
{
    for (int i = 0; i < 20; i++)
        t_outer();
    return 0;
}

PROBED void t_thrower(int depth)
{
    COUNT();
    if (!depth)
        throw std::runtime_error("from below");
    t_thrower(depth - 1);
    sink = 0;
}

struct cleanup {
    ~cleanup()
    {
        t_leaf(0);
    }
};

PROBED void t_with_cleanup()
{
    COUNT();
    cleanup on_the_way_out;

    t_thrower(3);
}

/* The handler is in a .cold part, and what follows it is this function's own time. */
PROBED void t_catcher()
{
    COUNT();
    for (int i = 0; i < 2; i++) {
        try {
            t_with_cleanup();
        } catch (const std::runtime_error &) {
            work(4);
        }
    }
}

static long long exceptions()
{
    for (int i = 0; i < 37; i++)
        t_catcher();
    return 0;
}

static sigjmp_buf way_back;

PROBED void t_jumper(int depth)
{
    COUNT();
    if (depth == 0)
        siglongjmp(way_back, 1);
    if (depth > 0)
        t_jumper(depth - 1);
    sink = 0;
}

PROBED void t_jump_target()
{
    COUNT();
    if (!sigsetjmp(way_back, 1))
        t_jumper(3);
    work(8);
    t_leaf(0);
    sink = 0;
}

static long long long_jumps()
{
    for (int i = 0; i < 37; i++)
        t_jump_target();
    return 0;
}

static ucontext_t fibers[2], *resumer;
static int running;

PROBED void t_yield()
{
    COUNT();
    swapcontext(&fibers[running], resumer);
    sink = 0;
}

PROBED void t_fiber()
{
    COUNT();
    for (int i = 0; i < 10; i++) {
        work(2);
        t_yield();
        t_leaf(1);
    }
    sink = 0;
}

PROBED void t_resume(int fiber)
{
    COUNT();
    ucontext_t here;

    resumer = &here;
    swapcontext(&here, &fibers[running = fiber]);
    resumer = nullptr;
}

static void fiber_main()
{
    t_fiber();
    setcontext(resumer);
}

/* Every other turn is on a new thread. */
static long long switch_fibers()
{
    for (ucontext_t &fiber : fibers) {
        getcontext(&fiber);
        fiber.uc_stack = {malloc(1 << 16), 0, 1 << 16};
        makecontext(&fiber, fiber_main, 0);
    }
    for (int turn = 0; turn < 22; turn++) {
        if (turn / 2 % 2)
            std::thread(t_resume, turn % 2).join();
        else
            t_resume(turn % 2);
    }
    return 0;
}

PROBED void t_handler(int)
{
    COUNT();
    t_leaf(1);
    sink = 0;
}

PROBED void t_raiser(int signal)
{
    COUNT();
    raise(signal);
    work(4);
    sink = 0;
}

/* The second handler's stack lies above the calls that it interrupts. */
static long long signals()
{
    stack_t above = {alloca(1 << 16), 0, 1 << 16};
    struct sigaction action = {};

    sigaltstack(&above, nullptr);
    action.sa_handler = t_handler;
    sigaction(SIGUSR1, &action, nullptr);
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR2, &action, nullptr);
    for (int i = 0; i < 38; i++)
        t_raiser(i % 2 ? SIGUSR1 : SIGUSR2);
    above.ss_flags = SS_DISABLE;
    return sigaltstack(&above, nullptr);
}

__attribute__((noinline)) static void unprobed(int units)
{
    sink = (int)work(units);
}

static void (*volatile pointer)(int) = unprobed;

PROBED void t_to_probed()
{
    COUNT();
    t_leaf(4);
}

PROBED void t_to_unprobed()
{
    COUNT();
    unprobed(4);
}

PROBED void t_to_pointer()
{
    COUNT();
    pointer(4);
}

PROBED void t_to_library()
{
    COUNT();
    usleep(2000);
}

/* Its callers are not known until it is called. */
PROBED void t_sometimes_to_library(bool does)
{
    COUNT();
    if (does)
        usleep(20000);
}

PROBED int t_loops_to_entry(int turns);
asm(".globl t_loops_to_entry; .type t_loops_to_entry, @function; t_loops_to_entry: dec %edi;"
    "jg t_loops_to_entry; ret; .size t_loops_to_entry, . - t_loops_to_entry");

static long long tail_calls()
{
    void (*volatile sometimes)(bool) = t_sometimes_to_library;

    for (int i = 0; i < 20; i++) {
        t_to_probed();
        t_to_unprobed();
        t_to_pointer();
        t_to_library();
        sometimes(i % 2);
        t_loops_to_entry(5);
    }
    puts("count 20 t_loops_to_entry");
    return 0;
}

PROBED void t_recurse(int depth)
{
    COUNT();
    volatile unsigned char frame[200];

    frame[0] = 0;
    if (depth > 1)
        t_recurse(depth - 1);
    else
        work(40);
    sink = frame[0];
}

static long long recursion()
{
    t_recurse(1000);
    return 0;
}

static long long too_deep()
{
    t_recurse(3000);
    t_leaf(1);
    return 0;
}

__attribute__((noinline)) static void touch_stack(size_t bytes)
{
    auto *block = (volatile char *)alloca(bytes);

    for (size_t at = 0; at < bytes; at += 1024)
        block[at] = 0;
}

/* The stack is deepest where no probe is. */
static long long full_stack()
{
    pthread_attr_t attributes;
    pthread_t thread;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_create(
        &thread, &attributes,
        [](void *) -> void * { return t_leaf(0), touch_stack(900 << 10), nullptr; }, nullptr);
    pthread_join(thread, nullptr);
    t_leaf(0);
    touch_stack(2 << 20);
    await_go();
    return 0;
}

PROBED void t_frame(int number)
{
    COUNT();
    t_leaf(1);
    if (number % 25 == 7)
        t_sleeper();
    t_leaf(1);
    sink = 0;
}

static long long ticks()
{
    for (int i = 0; i < 100; i++)
        t_frame(i);
    return 0;
}

PROBED void t_tiny()
{
    COUNT();
}

PROBED void t_rare()
{
    COUNT();
}

PROBED void t_hot_loop(int calls)
{
    COUNT();
    for (int i = 0; i < calls; i++) {
        t_tiny();
        if (i % 100 == 0)
            t_rare();
    }
    work(200);
    sink = 0;
}

static long long hot()
{
    t_hot_loop(300000);
    return 0;
}

/* One round of each of its steps waits for a line. */
PROBED void t_steps()
{
    COUNT();
    for (int step = 0; step < 3; step++) {
        t_leaf(100);
        printf("step %d\n", step);
        await_go();
    }
    sink = 0;
}

static long long steps()
{
    t_steps();
    return 0;
}

int main(int argc, char **argv)
{
    const mode modes[] = {
        {"times", times},
        {"exceptions", exceptions},
        {"long_jumps", long_jumps},
        {"fibers", switch_fibers},
        {"signals", signals},
        {"tail_calls", tail_calls},
        {"recursion", recursion},
        {"too_deep", too_deep},
        {"full_stack", full_stack},
        {"ticks", ticks},
        {"hot", hot},
        {"steps", steps},
        {nullptr, nullptr},
    };

    REQUIRE(argc == 2);
    await_go();
    mode_named(modes, argv[1])();
    for (const counter *each = __start_counters; each < __stop_counters; each++)
        if (each->calls)
            printf("count %ld %s\n", each->calls, each->name);
    return 0;
}
