/* The parts of a page. Its first screen is plain HTML, and its script draws the rest from JSON. */
#pragma once

#include "report/table.h"

struct page {
    const char *title;
    GStrv headlines;
    const GPtrArray *tables;
    const struct profile *profile; /* null for a page of tables alone */
};

void html_append_page(GString *out, const struct page *page);
void html_append_overview(GString *out, const struct profile *profile);

/* The shapes of this JSON are in page/base.js. */
void html_append_data(GString *out, const struct page *page);

/* As printf, but the arguments stay text. */
G_GNUC_PRINTF(2, 3) void append_markup(GString *out, const char *format, ...);
