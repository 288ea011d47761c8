/* Where a command's results go. Files get the rights of the user who called sudo. */
#pragma once

#include "report/call_tables.h"

/* Fills in the names' placeholders, and checks that each file can be written. */
GPtrArray *outputs_prepare(const GPtrArray *names, int64_t pid, const char *host, GError **error);

/* These say what went wrong. One failed file does not stop the others. */
bool outputs_write(const GPtrArray *paths, const struct profile *profile);
bool print_summary(const struct profile *profile, const struct view_options *view);
bool print_text(const GString *text);

/* Quietly, and not those that a run is added to, which it must be only once. */
void outputs_refresh(const GPtrArray *paths, const struct profile *profile);
