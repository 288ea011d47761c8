/* What got slower or faster between two runs. */
#pragma once

#include "profile/profile.h"

/* One time of a run, as a profile and a timer log both have them. */
struct timing {
    const char *kind; /* a constant */
    char *name;
    int64_t ns, count;
    bool is_lower_bound, is_overall;
};

GPtrArray *timings_new(void);
void timings_add(GPtrArray *timings, struct timing timing); /* copies the name */
GPtrArray *timings_of(const struct profile *profile);

enum verdict {
    VERDICT_SLOWER,
    VERDICT_FASTER,
    VERDICT_SAME,
    VERDICT_UNKNOWN, /* a side is missing, not measured or a lower bound */
};

struct change {
    const char *kind, *name; /* the timings' own */
    struct timing old, new;  /* a side that has no such timing has a null name */
    enum verdict verdict;
    double percent; /* of the old time, if there is a verdict; infinite from zero */
    bool is_minor;  /* both times are under 1% of the old run's overall time, or its longest */
};

/* An array of struct change, with the largest difference first. */
GPtrArray *diff_timings(const GPtrArray *old, const GPtrArray *new);

bool change_fails(const struct change *change, double limit_percent);
