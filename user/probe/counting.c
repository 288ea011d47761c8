#include "probe/counting.h"

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "monotonic.h"
#include "probe/skeleton.h"
#include "target/host.h"

static void read_all_counters(const struct tracer *tracer, enum reading kind)
{
    tracer->bpf->bss->reading_kind = kind;
    link_run_iterator(tracer->bpf->links.read_all_counters);
}

bool counting_is_paused(const struct tracer *tracer)
{
    return tracer->bpf->bss->pause_state % 2;
}

static void note_time(struct tracer *tracer)
{
    struct run_times *times = &tracer->times;
    uint64_t state = tracer->bpf->bss->pause_state,
             now = MAX(tracer->bpf->bss->target_ended_ns ?: now_ns(),
                       times->end_ns + times->paused_ns);

    times->end_ns = state % 2 ? state / 2 : now - state / 2;
    times->paused_ns = now - times->end_ns;
    if (times->stolen_at_start_ns >= 0)
        times->stolen_ns = host_stolen_ns() - times->stolen_at_start_ns;
}

static void stop_clock(struct tracer *tracer)
{
    tracer->bpf->bss->pause_state = 2 * tracer->times.end_ns + 1;
    tracer_watch_switches(tracer, false);
}

void counting_take_reading(struct tracer *tracer)
{
    note_time(tracer);
    read_all_counters(tracer, READ_SO_FAR);
}

uint64_t counting_start(struct tracer *tracer, bool paused)
{
    tracer->times.stolen_at_start_ns = host_stolen_ns();
    read_all_counters(tracer, READ_AT_RESUME);
    tracer->times.start_ns = tracer->times.end_ns = tracer->bpf->bss->counting_since_ns = now_ns();
    if (paused)
        stop_clock(tracer);
    tracer->bpf->bss->counting = true;
    return tracer->times.start_ns;
}

void counting_stop(struct tracer *tracer)
{
    bool was_counting = tracer->bpf->bss->counting;

    tracer->bpf->bss->counting = false;
    tracer->bpf->bss->may_hold = false;
    if (was_counting)
        counting_take_reading(tracer);
    tracer_watch_switches(tracer, false);
}

void counting_settle(void)
{
    /* An RCU grace period, which outlasts any handler that is running now. */
    syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
}

void counting_pause(struct tracer *tracer)
{
    if (counting_is_paused(tracer))
        return;
    read_all_counters(tracer, READ_SO_FAR);
    note_time(tracer);
    stop_clock(tracer);
}

void counting_resume(struct tracer *tracer)
{
    if (!counting_is_paused(tracer))
        return;
    tracer_watch_switches(tracer, true);
    /* Twice, since a thread may switch while it is being looked at. */
    for (int pass = 0; tracer->needs_switches && pass < 2; pass++)
        link_run_iterator(tracer->bpf->links.catch_up_on_switches);
    read_all_counters(tracer, READ_AT_RESUME);
    note_time(tracer);
    tracer->bpf->bss->pause_state = 2 * tracer->times.paused_ns;
}
