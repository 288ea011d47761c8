/* One profile from many. Only the result so far is held, so inputs can be read one at a time. */
#pragma once

#include "profile/profile.h"

struct merge *merge_new(void);

/* Takes the profile. Fails, and adds nothing, if one of its runs is in the merge already. */
bool merge_add(struct merge *merge, struct profile *profile, GError **error);

/* Frees the merge. */
struct profile *merge_finish(struct merge *merge);
