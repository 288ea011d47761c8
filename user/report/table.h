/* A table of printable cells, which the summary and the page each lay out. */
#pragma once

#include "profile/profile.h"

#define MAX_COLUMNS 14
#define BRIEF_ROWS 12

struct column {
    const char *title; /* null ends the columns */
    bool is_text;
    bool only_if_wide; /* left out of the terminal */
    bool cut_at_end;   /* and not in the middle, when it is too long */
};

struct row {
    char *cells[MAX_COLUMNS];
    double share;            /* of the table's total, from 0 to 1 */
    const GArray *histogram; /* the profile's, of durations; may be null */
};

/* The first column is the row's name. */
struct table {
    char *title;
    const char *note;
    const struct column *columns;
    GArray *rows;
    guint brief_rows; /* how many the terminal shows */
    guint rows_left_out;
    const char *section; /* of the page; null if that shows it in another way */
    bool is_ordered;     /* so that sorting would spoil it */
};

struct table *table_new(const char *title, const char *note, const struct column *columns);
void table_free(struct table *table);

#define ADD_ROW(table, part, ...)                                                                  \
    g_array_append_vals((table)->rows, &(struct row){{__VA_ARGS__}, .share = (part)}, 1)

#define LAST_ROW(table) g_array_index((table)->rows, struct row, (table)->rows->len - 1)

/* A name in a tree, as printable text. The outermost is at depth 1. */
char *indented(const char *name, int64_t depth);

double share_of(int64_t part, int64_t whole);
int64_t mean_of(int64_t sum, int64_t count);

/* Names in it stay text. */
G_GNUC_PRINTF(2, 3) void add_sentence(GStrvBuilder *sentences, const char *format, ...);
