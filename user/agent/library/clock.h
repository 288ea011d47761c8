/*
 * The monotonic clock, at under half the price of asking for it. Between two real readings, which
 * are never far apart, a thread counts the processor's ticks.
 */
#pragma once

#include "session.h"

#define SCALE_BITS 32
#define LONGEST_STRETCH_NS 100000
#define CALIBRATION_MS 2

struct quick_clock {
    u64 ticks, ns; /* at the last real reading */
};

/* Both 0 where the kernel does not keep time by these ticks either. */
static u64 scaled_ns_per_tick, ticks_in_stretch;

/* The reading that took least, since another may have been interrupted. */
static struct quick_clock read_both_clocks(int tries)
{
    struct quick_clock best = {0};

    for (u64 least = UINT64_MAX; tries--;) {
        const u64 before = __builtin_ia32_rdtsc(), ns = read_clock(CLOCK_MONOTONIC),
                  after = __builtin_ia32_rdtsc();

        if (after - before < least) {
            least = after - before;
            best = (struct quick_clock){before + least / 2, ns};
        }
    }
    return best;
}

static void calibrate_clock(void)
{
    if (ticks_in_stretch || !session.memory->ticks_keep_time)
        return;

    const struct quick_clock first = read_both_clocks(8);

    sleep_ms(CALIBRATION_MS);

    const struct quick_clock last = read_both_clocks(8);

    scaled_ns_per_tick =
        ((unsigned __int128)(last.ns - first.ns) << SCALE_BITS) / (last.ticks - first.ticks);
    ticks_in_stretch = ((u64)LONGEST_STRETCH_NS << SCALE_BITS) / scaled_ns_per_tick;
}

static __attribute__((noinline)) u64 reset_clock(struct quick_clock *clock)
{
    if (!ticks_in_stretch)
        return read_clock(CLOCK_MONOTONIC);
    *clock = read_both_clocks(2);
    return clock->ns;
}

ALWAYS_INLINE u64 quick_time(struct quick_clock *clock)
{
    const u64 ticks = __builtin_ia32_rdtsc() - clock->ticks;

    return ticks < ticks_in_stretch ? clock->ns + (ticks * scaled_ns_per_tick >> SCALE_BITS)
                                    : reset_clock(clock);
}
