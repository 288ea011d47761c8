/* Decides which of the descendants that the scout tells of become members of the run. */
#pragma once

#include "cli/member.h"
#include "probe/scout.h"

struct descendants {
    struct scout *scout;  /* null if they are not followed */
    GError *trouble;      /* the first reason why one, or all, could not be */
    GHashTable *unprobed; /* file, as bytes -> the pids that ran it and got no probes */
};

/* Of these members. If that fails, it says so and the run goes on without them. */
void descendants_follow(struct descendants *descendants, const GPtrArray *members, bool may_hold);
void descendants_clear(struct descendants *descendants);

/* Call before the member is released, so that the scout knows what its forks need. */
void descendants_note_member(const struct descendants *descendants, const struct member *member);

/* Returns a new member, attached and perhaps held, or null after letting the process run on. */
struct member *descendants_admit(struct descendants *descendants,
                                 const struct descendant_news *news, const struct options *options);

/* At the end: lets those that still wait run on. */
void descendants_dismiss_all(struct descendants *descendants);

void descendants_add_findings(const struct descendants *descendants, struct profile *profile);
