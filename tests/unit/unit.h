#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>

/* Property tests draw from g_random_*, and so repeat exactly. */
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
                                                                                                   \
        g_random_set_seed(20270102);                                                               \
        return cmocka_run_group_tests_name(__FILE__, tests, NULL, NULL);                           \
    }

#define TEST(name) cmocka_unit_test(name)

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in:\n%s", part, text);                                         \
    } while (0)

/* Of any size up to the given number of bits, with small ones as likely as large. */
static inline uint64_t random_magnitude(int bits)
{
    return ((uint64_t)g_random_int() << 32 | g_random_int()) >> g_random_int_range(64 - bits, 64);
}
