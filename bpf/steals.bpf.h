/* Attempts to steal: how they end, whom they rob, and the time that goes into them. */
#pragma once

#include "owners.bpf.h"
#include "workers.bpf.h"

/* Attempts that are further apart had other work, or a sleep, between them. */
#define MAX_PAUSE_IN_SEARCH_NS 50000

TABLE(steal_matrix, struct steal_key, u64, 65536);

ALWAYS_INLINE void count_search_time(struct worker *worker, struct worker_totals *totals)
{
    struct search *search = &worker->search;
    u64 ns = worker->input.now_ns - search->tried_ns, sleeps = bpf_get_current_task_btf()->nvcsw;

    if (search->tried_ns && ns <= MAX_PAUSE_IN_SEARCH_NS && sleeps == search->sleeps)
        totals->steal_ns += ns;
    search->sleeps = sleeps;
}

__noinline int count_victim(struct worker *worker, u32 victim)
{
    if (!worker || !victim)
        return 0;

    struct steal_key key = {key_of_worker(&worker->stack), victim};
    u64 *count = find_or_add(&steal_matrix, &key, LOST_STEAL_TABLE_FULL);

    if (count)
        ++*count;
    return 0;
}

ALWAYS_INLINE void follow_route(struct search *search)
{
    u32 candidate = search->route.candidate;
    u64 word = search->route_start;

    for (u32 hop = 0; hop < MAX_HOPS && hop < search->route.hops; hop++)
        word = read_word(word + search->route.offsets[hop]);
    FORGET_RANGE(candidate);
    search->victims[candidate % VICTIM_CANDIDATES] = word;
}

ALWAYS_INLINE u32 find_victim(struct search *search)
{
    for (u32 i = 0; i < VICTIM_CANDIDATES; i++) {
        u32 candidate = search->likely_candidate;

        FORGET_RANGE(candidate);

        u32 victim = owner_of(&search->owner, search->victims[candidate % VICTIM_CANDIDATES]);

        if (victim)
            return victim;
        search->likely_candidate++;
    }
    return 0;
}

/* An attempt counts as failed until it is seen to win. */
ALWAYS_INLINE void count_attempt(struct worker *worker, struct worker_totals *totals)
{
    struct search *search = &worker->search;

    count_search_time(worker, totals);
    totals->failed_steals++;
    search->tried_ns = worker->input.now_ns;
    search->tried_sp = worker->input.values[0];
    search->victim_is_unknown = false;
    search->route_start = 0;
    __builtin_memset(search->victims, 0, sizeof(search->victims));
}

ALWAYS_INLINE void count_steal(struct worker *worker, struct worker_totals *totals)
{
    struct thread_totals *thread = totals_of_thread(worker->stack.thread);
    u32 victim = find_victim(&worker->search);

    /* The queue may have had no owner yet when the thief took aim. */
    if (!victim && worker->search.route_start) {
        follow_route(&worker->search);
        victim = find_victim(&worker->search);
    }
    count_search_time(worker, totals);
    count_victim(worker, victim);
    totals->steals++;
    totals->failed_steals--;
    if (thread)
        thread->steals++;
    worker->search.tried_ns = 0;
    worker->search.victim_is_unknown = !victim;
}

__noinline int take_steal_action(struct worker *worker)
{
    struct worker_totals *totals = worker ? totals_of_worker(&worker->stack) : 0;

    if (!totals || is_paused())
        return 0;

    const struct action *action = &worker->input.action;
    const u64 sp = worker->input.values[0], value = worker->input.values[1];
    struct search *search = &worker->search;

    if (action->kind == STEAL_TRIED) {
        search->is_polling =
            value && bpf_get_current_task_btf()->thread.fsbase - value < NEAR_STACK_TOP;
        if (!search->is_polling)
            count_attempt(worker, totals);
    } else if (!search->tried_ns || search->is_polling) {
        return 0;
    } else if (action->kind == STEAL_SWAPPED) {
        totals->cas_ops++;
    } else if (action->kind == STEAL_AIMED) {
        search->route_start = value;
        search->route = action->route;
        search->owner = action->owner;
        follow_route(search);
    } else if (action->kind == STEAL_WON ||
               (sp == search->tried_sp && steal_rule_holds(&action->rule, value))) {
        count_steal(worker, totals);
    }
    return 0;
}
