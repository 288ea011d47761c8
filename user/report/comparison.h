/* A diff as people read it. */
#pragma once

#include "profile/diff.h"

struct comparison {
    const char *old_name, *new_name;
    const GPtrArray *changes;
    double limit_percent; /* negative for none */
    guint rows;           /* of each table in the text; 0 for the usual number */
};

guint comparison_failures(const struct comparison *comparison);
void comparison_render_text(const struct comparison *comparison, GString *out);
void comparison_render_html(const struct comparison *comparison, GString *out);
