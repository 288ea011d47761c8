/* Which rows of two profiles are the same thing, and how they add up. */
#pragma once

#include "profile/schema.h"

struct row_rule {
    const struct schema *schema;
    const char *const *identity; /* the keys of the fields that must be equal */
    void (*combine)(void *into, void *from);
};

extern const struct row_rule function_rule, kernel_rule, transfer_rule, shape_rule, wait_rule,
    range_rule, timer_rule, stack_rule, region_rule, scheduler_rule, tick_function_rule;

/* A new string that is equal for rows of the same identity under the same owner. */
char *row_identity(const struct row_rule *rule, const void *owner, const void *row);

/* Unlike add_figures(), this takes a missing figure for nothing. */
int64_t add_known(int64_t a, int64_t b);

/* These keep a value only if both sides have it. */
void keep_common_text(char **into, const char *from);
void keep_common_figure(int64_t *into, int64_t from);
