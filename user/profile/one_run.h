/* The profiles of one run's processes, which share a clock, as one. */
#pragma once

#include "profile/profile.h"

struct profile *profile_copy(const struct profile *profile);

/* For a process that joined the run this long after its start. */
void profile_delay(struct profile *profile, int64_t ns);

/* Takes the profiles out of the array. Unlike a merge of files, this keeps their timelines. */
struct profile *profile_of_run(GPtrArray *profiles);
