/* Signals, their handlers, and the timestamps that they carry. */
#include <hsa/amd_hsa_signal.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "stand_in.h"

struct waiter {
    hsa_signal_t signal;
    hsa_signal_condition_t condition;
    hsa_signal_value_t operand;
    hsa_signal_value_t seen;
    hsa_amd_signal_handler handler;
    void *argument;
    TAILQ_ENTRY(waiter) link;
};

static TAILQ_HEAD(, waiter) handlers = TAILQ_HEAD_INITIALIZER(handlers);

/* The runtime reads the struct behind a handle directly. */
static amd_signal_t *state_of(hsa_signal_t signal)
{
    return (amd_signal_t *)signal.handle;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                               const hsa_agent_t *consumers, hsa_signal_t *signal)
{
    amd_signal_t *state = aligned_alloc(AMD_SIGNAL_ALIGN_BYTES, sizeof(*state));

    *state = (amd_signal_t){.kind = AMD_SIGNAL_KIND_USER, .value = initial_value};
    signal->handle = (uintptr_t)state;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_signal_create(hsa_signal_value_t initial_value, uint32_t num_consumers,
                                   const hsa_agent_t *consumers, uint64_t attributes,
                                   hsa_signal_t *signal)
{
    return hsa_signal_create(initial_value, num_consumers, consumers, signal);
}

hsa_signal_value_t hsa_signal_load_relaxed(hsa_signal_t signal)
{
    return __atomic_load_n(&state_of(signal)->value, __ATOMIC_SEQ_CST);
}

void hsa_signal_silent_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    __atomic_store_n(&state_of(signal)->value, value, __ATOMIC_SEQ_CST);
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value)
{
    hsa_signal_silent_store_relaxed(signal, value);
    announce_change();
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    hsa_signal_store_screlease(signal, value);
}

void hsa_signal_add_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    __atomic_fetch_add(&state_of(signal)->value, value, __ATOMIC_SEQ_CST);
    announce_change();
}

void hsa_signal_subtract_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    hsa_signal_add_relaxed(signal, -value);
}

static bool is_satisfied(void *context)
{
    struct waiter *waiter = context;

    waiter->seen = hsa_signal_load_relaxed(waiter->signal);
    switch (waiter->condition) {
    case HSA_SIGNAL_CONDITION_EQ:
        return waiter->seen == waiter->operand;
    case HSA_SIGNAL_CONDITION_NE:
        return waiter->seen != waiter->operand;
    case HSA_SIGNAL_CONDITION_LT:
        return waiter->seen < waiter->operand;
    default:
        return waiter->seen >= waiter->operand;
    }
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t compare_value,
                                             uint64_t timeout_hint,
                                             hsa_wait_state_t wait_state_hint)
{
    struct waiter waiter = {.signal = signal, .condition = condition, .operand = compare_value};

    wait_until(is_satisfied, &waiter, timeout_hint);
    return waiter.seen;
}

void await_signal(hsa_signal_t signal)
{
    if (signal.handle)
        hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_LT, 1, UINT64_MAX,
                                  HSA_WAIT_STATE_BLOCKED);
}

void complete_signal(hsa_signal_t signal, uint64_t start_ns, uint64_t end_ns)
{
    if (!signal.handle)
        return;
    state_of(signal)->start_ts = start_ns;
    state_of(signal)->end_ts = end_ns;
    hsa_signal_subtract_relaxed(signal, 1);
}

static bool enlist(void *waiter)
{
    TAILQ_INSERT_TAIL(&handlers, (struct waiter *)waiter, link);
    return true;
}

static bool take_due_handler(void *due)
{
    for (struct waiter *waiter = TAILQ_FIRST(&handlers); waiter;
         waiter = TAILQ_NEXT(waiter, link)) {
        if (is_satisfied(waiter)) {
            TAILQ_REMOVE(&handlers, waiter, link);
            *(struct waiter **)due = waiter;
            return true;
        }
    }
    return false;
}

hsa_status_t hsa_amd_signal_async_handler(hsa_signal_t signal, hsa_signal_condition_t cond,
                                          hsa_signal_value_t value, hsa_amd_signal_handler handler,
                                          void *arg)
{
    struct waiter *waiter = malloc(sizeof(*waiter));

    *waiter = (struct waiter){signal, cond, value, .handler = handler, .argument = arg};
    wait_until(enlist, waiter, 0);
    announce_change();
    return HSA_STATUS_SUCCESS;
}

void *serve_signal_handlers(void *unused)
{
    for (struct waiter *due; wait_until(take_due_handler, &due, UINT64_MAX);) {
        if (due->handler(due->seen, due->argument))
            wait_until(enlist, due, 0);
        else
            free(due);
    }
    return NULL;
}

hsa_status_t hsa_amd_profiling_get_dispatch_time(hsa_agent_t agent, hsa_signal_t signal,
                                                 hsa_amd_profiling_dispatch_time_t *time)
{
    return ANSWER(time, hsa_amd_profiling_dispatch_time_t, state_of(signal)->start_ts,
                  state_of(signal)->end_ts);
}

hsa_status_t hsa_amd_profiling_get_async_copy_time(hsa_signal_t signal,
                                                   hsa_amd_profiling_async_copy_time_t *time)
{
    return ANSWER(time, hsa_amd_profiling_async_copy_time_t, state_of(signal)->start_ts,
                  state_of(signal)->end_ts);
}
