/* What the summary and the page both show, as printable text. They differ only in layout. */
#pragma once

#include "profile/profile.h"

#define MAX_COLUMNS 12

struct column {
    const char *title; /* null ends the columns */
    bool is_text;
    bool only_if_wide; /* left out of the terminal */
};

struct row {
    char *cells[MAX_COLUMNS];
    double share; /* of the table's total, from 0 to 1 */
};

/* The first column is the row's name. */
struct table {
    const char *title;
    const char *note;
    const struct column *columns;
    GArray *rows;
};

void table_free(struct table *table);

/* "name (pid 12), 3.00s" */
char *view_title(const struct profile *profile);

/* Sentences. */
GStrv view_headlines(const struct profile *profile);
GStrv view_notes(const struct profile *profile);

/* The tables that have rows, most telling first. */
GPtrArray *view_tables(const struct profile *profile);
struct table *view_calls(const GPtrArray *functions);
