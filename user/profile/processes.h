/* A profile of several processes, and how evenly they share the work. */
#pragma once

#include "profile/profile.h"

/*
 * Lists a process, and gives its number to the threads that have its pid. The row's calls, call_ns,
 * steals and throttled are summed from those. The other figures are the caller's to fill in.
 */
struct process_row *profile_add_process(struct profile *profile, int64_t pid, const char *program);

/* Null if there is none. */
const struct process_row *process_numbered(const struct profile *profile, int64_t number);

/* The set of ids, as int64_t in the profile, that threads of different processes have. */
GHashTable *thread_ids_shared(const struct profile *profile);

/* A function's total time, or a kernel's device time, over all processes; 0 where it never ran. */
struct spread {
    const char *name;
    bool is_kernel, is_lower_bound;
    int64_t min_ns, mean_ns, max_ns;
    const struct process_row *most;
};

/* The widest gap between the mean and the most comes first. Empty for a single process. */
GPtrArray *spreads_of(const struct profile *profile);
