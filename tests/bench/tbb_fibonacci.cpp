/* One empty task for each call of fib(N) with N over 1. Takes N, and how often to compute it. */
#include <tbb/task_group.h>

#include "timed.h"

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
    REQUIRE(argc == 3);

    const int n = static_cast<int>(number_in(argv[1]));
    const long turns = number_in(argv[2]), result = fibonacci(n);

    await_go();
    do
        TIME_TURNS("fibonacci", turns, REQUIRE(fibonacci(n) == result));
    while (is_asked_again());
    return 0;
}
