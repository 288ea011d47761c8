/* The view of a run that is going on. */
#pragma once

#include "report/call_tables.h"

/* Figures since an earlier profile of the same run, or since its start, beside those of all of it.
 */
void recent_render(const struct profile *now, const struct profile *before,
                   const struct view_options *options, GString *out);
