/* Two processes that hand a byte back and forth. On one CPU, each turn is two context switches. */
#include "timed.h"

int main(int argc, char **argv)
{
    int there[2], back[2];
    char byte = 0;

    REQUIRE(argc == 2 && pipe(there) == 0 && pipe(back) == 0);

    const long turns = number_in(argv[1]);

    if (fork() == 0) {
        close(there[1]);
        while (read(there[0], &byte, 1) == 1)
            REQUIRE(write(back[1], &byte, 1) == 1);
        return 0;
    }
    TIME_TURNS("switches", turns,
               REQUIRE(write(there[1], &byte, 1) == 1 && read(back[0], &byte, 1) == 1));
    return 0;
}
