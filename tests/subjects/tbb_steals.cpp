/* Task trees in which a task that runs away from its parent's thread must have been stolen. */
#include <cstring>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include "subject.h"

static thread_local const int thread_id = gettid();
static bool noting;

static long fibonacci(int n)
{
    if (n < 2)
        return n;

    long first = 0;
    tbb::task_group group;

    group.run([&first, n, parent = thread_id] {
        if (noting && thread_id != parent)
            printf("steal %d %d\n", thread_id, parent);
        first = fibonacci(n - 1);
    });

    long second = fibonacci(n - 2);

    group.wait();
    return first + second;
}

/* These tasks travel as proxies, which takes the steal code's other branches. */
static void loop_with_affinity()
{
    tbb::affinity_partitioner partitioner;
    auto uneven_work = [](int i) { usleep(i % 16 ? 0 : 200); };

    for (int round = 0; round < 200; round++)
        tbb::parallel_for(0, 64, uneven_work, partitioner);
}

int main(int argc, char **argv)
{
    const int threads = 4, until_workers_sleep_us = 300000;
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, threads);
    tbb::task_arena arena(threads);

    arena.execute([] { fibonacci(20); });
    usleep(until_workers_sleep_us);
    await_go();
    noting = true;
    for (int round = 0; round < 7; round++)
        arena.execute([] { REQUIRE(fibonacci(25) == 75025); });
    if (argc > 1 && strcmp(argv[1], "affinity") == 0)
        arena.execute(loop_with_affinity);
    usleep(until_workers_sleep_us);
    return 0;
}
