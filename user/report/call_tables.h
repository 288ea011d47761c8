/* The tables and sentences about calls, their trees and their ticks. */
#pragma once

#include "report/table.h"

enum call_view {
    VIEW_SUMMARY,
    VIEW_FLAT,
    VIEW_CALLERS,
    VIEW_TREE,
};

enum call_order {
    BY_DEFAULT,
    BY_OWN,
    BY_SELF,
    BY_WAIT,
    BY_TOTAL,
    BY_CALLS,
    BY_NAME,
};

/* What the user asked to see in the terminal. */
struct view_options {
    enum call_view view;
    enum call_order order;
    guint rows;         /* 0 for each table's usual number */
    const char *thread; /* an id or a glob for the name; null for all */
};

/* Appends the tables of calls that the options ask for. */
void view_calls(const struct profile *profile, const struct view_options *options,
                GPtrArray *tables);

struct table *view_stack_use(const struct profile *profile);
struct table *view_depths(const struct profile *profile);
void view_ticks(const struct ticks *ticks, GPtrArray *tables);

void describe_calls(const struct profile *profile, GStrvBuilder *sentences);
void explain_calls(const struct profile *profile, GStrvBuilder *sentences);
