/* The formats that -o can write. Each has a file here and a row in files.c. */
#pragma once

#include "profile/diff.h"
#include "report/call_tables.h"

struct format {
    const char *ending;
    bool folds; /* a run is added to what the file holds */
    /* old is that content, or null. Only it, or a huge result, can make this fail. */
    bool (*render)(const struct profile *profile, const GString *old, GString *out, GError **error);
};

extern const struct format json_format, perf_format, html_format, csv_format, folded_format,
    callgrind_format, trace_format, dot_format, prom_format;

/* Ends with null. */
extern const struct format *const formats[];

/* What follows a throttled name in the formats that have no other place to say so. */
#define THROTTLED_MARK " [throttled]"

struct profile *json_parse_profile(const GString *text, GError **error);
GPtrArray *perf_parse_timings(const GString *text, GError **error);
/* Gives the new log's timers the old one's names, where only letter case or spacing differs. */
void perf_spell_alike(const GPtrArray *old, GPtrArray *new);

/* The terminal summary, in at most 80 columns. */
void text_render(const struct profile *profile, const struct view_options *options, GString *out);
void text_append_wrapped(GString *out, const char *prefix, const char *text);
void text_append_table(GString *out, const struct table *table);
