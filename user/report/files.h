/* Reports on disk. A file is replaced whole or not at all. */
#pragma once

#include "report/format.h"

/* By the name's ending; null if no format has it. */
const struct format *format_of(const char *path);
bool output_has_known_ending(const char *path, GError **error);

/* Whether a run is added to what the file holds. */
bool output_folds(const char *path);

/* Finds out now whether output_write() would fail, and changes nothing. */
bool output_check(const char *path, GError **error);
bool output_write(const char *path, const struct profile *profile, GError **error);
bool output_write_text(const char *path, const GString *content, GError **error);

struct profile *profile_read(const char *path, GError **error);

/* The struct timing of a .perf file, or of a profile. */
GPtrArray *timings_read(const char *path, GError **error);
