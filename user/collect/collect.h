/* From the BPF maps to a profile. */
#pragma once

#include "collect/stacks.h"
#include "profile/profile.h"
#include "runtime/discovery.h"

/* Call once counting has stopped. The times are on the monotonic clock. */
struct profile *collect_profile(const struct discovery *discovery, const struct stacks *stacks,
                                uint64_t start_ns, uint64_t end_ns, GError **error);

/* The sums over all threads so far; cheap enough to call several times a second. */
struct thread_totals collect_progress(const struct tracer *tracer);
