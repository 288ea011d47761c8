/* One of OpenMP's constructs, named by the argument, with known work and span. */
#include <omp.h>

#include "units.h"

/* A taskwait waits for every child of its task, so both halves are tasks. */
static long long fibonacci(int n, int units)
{
    long long first = 0, second = 0, before = work(units);
    int spawner = gettid();

    if (n < 2)
        return before;
#pragma omp task shared(first)
    note_task(spawner), first = fibonacci(n - 1, units);
#pragma omp task shared(second)
    note_task(spawner), second = fibonacci(n - 2, units);
#pragma omp taskwait
    return before + longer(first, second) + work(units);
}

static long long tree_of(int n, int units)
{
    long long span = 0;

#pragma omp parallel
#pragma omp single
    span = fibonacci(n, units);
    return span;
}

static long long taskwait(void)
{
    return tree_of(11, 1);
}

static long long many_tasks(void)
{
    return tree_of(19, 0);
}

/* The taskwait leaves the grandchild running, and the end of the group does not. */
static long long taskgroup(void)
{
#pragma omp parallel
#pragma omp single
    {
#pragma omp taskgroup
        {
#pragma omp task
            {
#pragma omp task
                work(20);
                work(4);
            }
#pragma omp taskwait
#pragma omp taskgroup
            {
#pragma omp task
                work(6);
            }
            work(2);
        }
#pragma omp task
        work(10);
        work(5);
    }
    return (20 + 10) * UNIT_NS;
}

static long long barriers(void)
{
#pragma omp parallel
    for (int phase = 0; phase < 6; phase++) {
        work(omp_get_thread_num() == phase % omp_get_num_threads() ? 6 : 1);
        if (phase == 3 && omp_get_thread_num() == 0) {
#pragma omp task
            work(10);
        }
#pragma omp barrier
    }
    return (5 * 6 + 1 + 10) * UNIT_NS;
}

/* The first thread gets twice as much as each other one. */
static long long uneven_loop(void)
{
    long long sum = 0;

#pragma omp parallel for schedule(static) reduction(+ : sum)
    for (int i = 0; i < worker_count() * 10; i++)
        sum += work(i < 10 ? 4 : 2);
    REQUIRE(sum == (worker_count() + 1) * 20 * UNIT_NS);
    return 40 * UNIT_NS;
}

static long long dynamic_loops(void)
{
#pragma omp parallel
    {
#pragma omp for schedule(dynamic)
        for (int i = 0; i < 2; i++)
            work(i ? 30 : 0);
#pragma omp sections
        {
#pragma omp section
            work(20);
        }
    }
#pragma omp parallel for schedule(dynamic)
    for (int i = 0; i < 2; i++)
        work(i ? 10 : 0);
    return 60 * UNIT_NS;
}

static long long undeferred(void)
{
#pragma omp parallel
#pragma omp single
    {
        for (int i = 0; i < 4; i++) {
#pragma omp task if (0)
            work(4);
        }
#pragma omp task final(1)
        for (int i = 0; i < 4; i++) {
#pragma omp task
            work(4);
        }
    }
    return 32 * UNIT_NS;
}

/* The inner teams have one thread each, and barriers of their own. */
static long long nested(void)
{
#pragma omp parallel
    {
#pragma omp parallel
        {
            work(10);
#pragma omp barrier
        }
#pragma omp parallel if (0)
        {
            work(omp_get_ancestor_thread_num(1) ? 10 : 2);
#pragma omp barrier
        }
#pragma omp barrier
        work(omp_get_thread_num() ? 1 : 10);
    }
    return 30 * UNIT_NS;
}

static long long dependences(void)
{
    static int value;

#pragma omp parallel
#pragma omp single
    for (int i = 0; i < 40; i++) {
#pragma omp task depend(inout : value)
        value += (int)work(4) > 0;
    }
    return 0;
}

static long long taskloop(void)
{
#pragma omp parallel
#pragma omp single
#pragma omp taskloop num_tasks(10)
    for (int i = 0; i < 40; i++)
        work(4);
    return 0;
}

static long long in_flight(void)
{
#pragma omp parallel
    {
#pragma omp single
        await_go();
#pragma omp single
        fibonacci(6, 1);
    }
    exit(uneven_loop() == 0);
}

int main(int argc, char **argv)
{
    const struct mode modes[] = {
        {"taskwait", taskwait},     {"many_tasks", many_tasks},   {"taskgroup", taskgroup},
        {"barriers", barriers},     {"uneven_loop", uneven_loop}, {"dynamic_loops", dynamic_loops},
        {"undeferred", undeferred}, {"nested", nested},           {"dependences", dependences},
        {"taskloop", taskloop},     {"in_flight", in_flight},     {NULL, NULL},
    };

    REQUIRE(argc == 2);

    long long (*run)(void) = mode_named(modes, argv[1]);

    omp_set_num_threads(worker_count());
#pragma omp parallel
    work(1);
    if (run == in_flight)
        run();
    run_rounds(run);
    return 0;
}
