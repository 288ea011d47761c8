/* One empty task for each call of fib(30), several times over. Prints the time. */
#include <tbb/task_group.h>

#include "subject.h"

static long fibonacci(int n)
{
    if (n < 2)
        return n;

    long first = 0;
    tbb::task_group group;

    group.run([&first, n] { first = fibonacci(n - 1); });

    long second = fibonacci(n - 2);

    group.wait();
    return first + second;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    fibonacci(25);
    await_go();

    long long start_ns = now_ns();

    for (long round = strtol(argv[1], nullptr, 10); round > 0; round--)
        REQUIRE(fibonacci(30) == 832040);
    printf("elapsed %lld\n", now_ns() - start_ns);
    await_go();
    return 0;
}
