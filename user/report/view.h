/* What the summary and the page both show, as printable text. They differ only in layout. */
#pragma once

#include "report/call_tables.h"

/* "name (pid 12), 3.00s" */
char *view_title(const struct profile *profile);

enum {
    NOTE_LOSSES = 1,
    NOTE_FINDINGS = 2,
    NOTE_LIMITS = 4, /* why a figure is missing, or a lower bound */
    ALL_NOTES = 7,
};

/* Sentences. */
GStrv view_headlines(const struct profile *profile);
GStrv view_notes(const struct profile *profile, unsigned which);

/* The tables that have rows, most telling first. */
GPtrArray *view_tables(const struct profile *profile, const struct view_options *options);
