/* From the BPF maps to a profile. */
#pragma once

#include "agent/observer.h"
#include "collect/stacks.h"
#include "profile/profile.h"
#include "runtime/discovery.h"

/* Of the run up to its last reading. Only once counting has stopped do all the figures agree. */
struct profile *collect_profile(const struct discovery *discovery, struct observer *observer,
                                const struct stacks *stacks, GError **error);

/* The sums over all threads so far; cheap enough to call several times a second. */
struct thread_totals collect_progress(const struct tracer *tracer, const struct observer *observer);
