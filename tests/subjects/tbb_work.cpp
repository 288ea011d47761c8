/* One of TBB's constructs, named by the argument, with known work and span. */
#include <stdexcept>
#include <tbb/flow_graph.h>
#include <tbb/global_control.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_invoke.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/parallel_reduce.h>
#include <tbb/parallel_scan.h>
#include <tbb/task.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>
#include <thread>

#include "units.h"

using range = tbb::blocked_range<int>;

static long long fibonacci(int n)
{
    long long first = 0, before = work(1);

    if (n < 2)
        return before;

    tbb::task_group group;

    group.run([&first, n, spawner = gettid()] {
        note_task(spawner);
        first = fibonacci(n - 1);
    });

    long long second = fibonacci(n - 2);

    group.wait();
    return before + longer(first, second) + work(1);
}

/* What comes before the first spawn and after the last wait is outside the region. */
static long long in_one_task(long long (*run)())
{
    long long span = 0;
    tbb::task_group group;

    group.run([&, spawner = gettid()] {
        note_task(spawner);
        span = run();
    });
    group.wait();
    return span;
}

static long long groups()
{
    return in_one_task([] { return fibonacci(11); });
}

static long long invoke_tree(int depth)
{
    long long spans[3] = {};

    if (depth)
        tbb::parallel_invoke([&] { spans[0] = invoke_tree(depth - 1); },
                             [&] { spans[1] = work(3) + invoke_tree(depth - 1); },
                             [&] { spans[2] = work(1); });
    return longer(spans[0], longer(spans[1], spans[2])) + work(1);
}

static long long invoke()
{
    return in_one_task([] { return invoke_tree(5); });
}

static long long loop()
{
    tbb::parallel_for(
        range(0, 128), [](range part) { work(part.begin() == 77 ? 30 : 1); },
        tbb::simple_partitioner());
    return 30 * UNIT_NS;
}

/* The longest leaf is not the last to end, so the joins above it are another task's. */
static long long reduction()
{
    return tbb::parallel_deterministic_reduce(
        range(0, 64), 0LL,
        [](range part, long long) { return work(part.begin() % 32 == 0 ? 12 : 2); },
        [](long long left, long long right) { return longer(left, right) + work(3); });
}

/* Its splits depend on the run. Its joins take no time, so the span is the longest task. */
static long long adaptive_reduction()
{
    tbb::parallel_reduce(
        range(0, 16), 0, [](range part, int) { return (int)work((int)part.size() * 20); },
        std::plus<>());
    return 20 * UNIT_NS;
}

/* Each returns the next to the scheduler instead of spawning it. */
struct link_task : tbb::detail::d1::task {
    tbb::detail::d1::wait_context *done = nullptr;
    link_task *next = nullptr;

    task *execute(tbb::detail::d1::execution_data &) override
    {
        link_task *successor = next;

        work(2);
        if (!successor)
            done->release();
        return successor;
    }

    task *cancel(tbb::detail::d1::execution_data &data) override
    {
        return execute(data);
    }
};

static long long bypass()
{
    const int length = 20, chains = 3;
    tbb::task_group_context context;
    tbb::detail::d1::wait_context done(chains);
    link_task links[chains][length];

    for (auto &chain : links) {
        for (int i = 0; i < length; i++) {
            chain[i].done = &done;
            chain[i].next = i + 1 < length ? &chain[i + 1] : nullptr;
        }
        tbb::detail::d1::spawn(chain[0], context);
    }
    tbb::detail::d1::wait(done, context);
    return length * 2 * UNIT_NS;
}

static long long exceptions()
{
    int caught = 0;

    for (int round = 0; round < 20; round++) {
        try {
            tbb::parallel_for(0, 8, [](int outer) {
                tbb::parallel_for(0, 8, [outer](int inner) {
                    if (outer == 5 && inner == 3)
                        throw std::runtime_error("from a task");
                });
            });
        } catch (const std::runtime_error &) {
            caught++;
        }
    }
    REQUIRE(caught == 20);
    return loop();
}

static long long cancellation()
{
    tbb::task_group group;

    for (int i = 0; i < 200; i++)
        group.run([] { work(1); });
    group.cancel();
    REQUIRE(group.wait() == tbb::canceled);
    return loop();
}

static long long suspension()
{
    std::atomic<int> resumed{0};

    tbb::parallel_for(0, 32, [&](int) {
        tbb::task::suspend([&](tbb::task::suspend_point point) {
            std::thread([point] { tbb::task::resume(point); }).detach();
        });
        resumed++;
    });
    REQUIRE(resumed == 32);
    return loop();
}

static long long pipeline()
{
    int items = 0;

    tbb::parallel_pipeline(
        4, tbb::make_filter<void, int>(tbb::filter_mode::serial_in_order,
                                       [&](tbb::flow_control &flow) {
                                           if (items++ == 50)
                                               flow.stop();
                                           return 0;
                                       }) &
               tbb::make_filter<int, void>(tbb::filter_mode::parallel, [](int) { work(4); }));
    return 0;
}

static long long scan()
{
    tbb::parallel_scan(
        range(0, 16), 0, [](range, int, bool) { return (int)work(8); }, std::plus<>());
    return 0;
}

static long long flow_graph()
{
    tbb::flow::graph graph;
    tbb::flow::function_node<int> node(graph, tbb::flow::serial, [](int) { work(4); });

    for (int i = 0; i < 50; i++)
        node.try_put(i);
    graph.wait_for_all();
    return 0;
}

static long long enqueue()
{
    std::atomic<int> done{0};

    for (int i = 0; i < 50; i++)
        tbb::this_task_arena::enqueue([&] {
            work(4);
            done++;
        });
    while (done < 50)
        usleep(1000);
    usleep(20000);
    return 0;
}

/* It is in the middle of a task when it says that it is ready. */
static long long in_flight()
{
    in_one_task([] {
        await_go();
        return fibonacci(6);
    });
    exit(loop() == 0);
}

static long long idle_workers()
{
    return in_one_task([] { return work(200); });
}

static long long tiny_tasks()
{
    const auto nothing = [](range) {};

    tbb::parallel_for(range(0, 5000), nothing, tbb::simple_partitioner());
    return 0;
}

int main(int argc, char **argv)
{
    const mode modes[] = {
        {"groups", groups},
        {"invoke", invoke},
        {"loop", loop},
        {"reduction", reduction},
        {"adaptive_reduction", adaptive_reduction},
        {"bypass", bypass},
        {"exceptions", exceptions},
        {"cancellation", cancellation},
        {"suspension", suspension},
        {"pipeline", pipeline},
        {"scan", scan},
        {"flow_graph", flow_graph},
        {"enqueue", enqueue},
        {"in_flight", in_flight},
        {"idle_workers", idle_workers},
        {"tiny_tasks", tiny_tasks},
        {nullptr, nullptr},
    };
    tbb::global_control limit(tbb::global_control::max_allowed_parallelism, worker_count());
    tbb::task_arena arena(worker_count());

    REQUIRE(argc == 2);
    arena.execute([&] {
        auto *run = mode_named(modes, argv[1]);

        /* Workers start in the first spawn, which would be the longest strand. */
        tbb::parallel_for(0, 64, [](int) { work(1); });
        usleep(100000);
        if (run == in_flight)
            run();
        run_rounds(run);
    });
    return 0;
}
