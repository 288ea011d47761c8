/* ROCTx's functions, which do nothing without a tracer. Debian 12 has no package of them. */
#include <stdint.h>

static _Thread_local int level;
static _Atomic uint64_t ranges_started;

int roctxRangePushA(const char *message)
{
    return level++;
}

int roctxRangePop(void)
{
    return --level;
}

uint64_t roctxRangeStartA(const char *message)
{
    return ++ranges_started;
}

void roctxRangeStop(uint64_t id)
{
    __asm__ volatile("" : : "r"(id));
}

void roctxMarkA(const char *message)
{
    __asm__ volatile("" : : "r"(message));
}
