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
    double share; /* of the table's total, from 0 to 1 */
};

/* The first column is the row's name. */
struct table {
    char *title;
    const char *note;
    const struct column *columns;
    GArray *rows;
    guint brief_rows; /* how many the terminal shows */
    guint rows_left_out;
};

struct table *table_new(const char *title, const char *note, const struct column *columns);
void table_free(struct table *table);

#define ADD_ROW(table, share, ...)                                                                 \
    g_array_append_vals((table)->rows, &(struct row){{__VA_ARGS__}, share}, 1)

/* A name in a tree, as printable text. The outermost is at depth 1. */
char *indented(const char *name, int64_t depth);

double share_of(int64_t part, int64_t whole);

/* Leaves out the rows that lack the figure. */
int64_t sum_of_measured(const GPtrArray *rows, size_t offset);
#define SUM_OF_MEASURED(rows, type, member) sum_of_measured(rows, offsetof(struct type, member))

/* Names in it stay text. */
G_GNUC_PRINTF(2, 3) void add_sentence(GStrvBuilder *sentences, const char *format, ...);
