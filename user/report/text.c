/* The terminal summary. */
#include "report/format.h"
#include "report/view.h"

#define LINE_WIDTH 80
#define MAX_LABEL_WIDTH 22
#define ELLIPSIS "..."

static int character_width(const char *at)
{
    gunichar character = g_utf8_get_char(at);

    return g_unichar_iszerowidth(character) ? 0 : g_unichar_iswide(character) ? 2 : 1;
}

static int text_width(const char *text)
{
    int width = 0;

    for (; *text; text = g_utf8_next_char(text))
        width += character_width(text);
    return width;
}

/* Where the longest start of the text that fits ends. */
static const char *end_of_fit(const char *text, int width)
{
    for (; *text && character_width(text) <= width; text = g_utf8_next_char(text))
        width -= character_width(text);
    return text;
}

/* Cuts from the middle: long names often differ only at one end. */
static char *shorten(const char *text, int width, bool at_end)
{
    int excess = text_width(text) - width, kept = MAX(width - (int)strlen(ELLIPSIS), 0);

    if (excess <= 0)
        return g_strdup(text);

    const char *head_end = end_of_fit(text, at_end ? kept : kept * 2 / 3), *tail = head_end;

    for (excess += (int)strlen(ELLIPSIS); (excess > 0 || at_end) && *tail;
         tail = g_utf8_next_char(tail))
        excess -= character_width(tail);
    return g_strdup_printf("%.*s" ELLIPSIS "%s", (int)(head_end - text), text, tail);
}

void text_append_wrapped(GString *out, const char *prefix, const char *text)
{
    int indent = (int)strlen(prefix);

    for (; *text; prefix = "") {
        const char *end = end_of_fit(text, LINE_WIDTH - indent);
        const char *space = *end ? memrchr(text, ' ', end - text + 1) : NULL;

        if (space)
            end = space;
        g_string_append_printf(out, "%-*s%.*s\n", indent, prefix, (int)(end - text), text);
        text = end + (space ? 1 : 0);
    }
}

/* A width of 0 hides the column. */
struct layout {
    int widths[MAX_COLUMNS];
    int gap;
};

static struct layout lay_out(const struct table *table, guint rows)
{
    struct layout layout = {.gap = 3};
    int figures_width = 0, gaps = 0;

    for (int c = 0; table->columns[c].title; c++) {
        if (table->columns[c].only_if_wide)
            continue;

        int width = text_width(table->columns[c].title);

        for (guint r = 0; r < rows; r++)
            width = MAX(width, text_width(g_array_index(table->rows, struct row, r).cells[c]));
        if (c > 0 && table->columns[c].is_text)
            width = MIN(width, MAX_LABEL_WIDTH);
        /* Only figures of 15 digits or more can crowd a column out. */
        if (c > 0 && figures_width + width + gaps + 1 + (int)strlen(ELLIPSIS) > LINE_WIDTH)
            break;
        layout.widths[c] = width;
        figures_width += c ? width : 0;
        gaps += c > 0;
    }
    while (layout.gap > 1 && layout.widths[0] + figures_width + gaps * layout.gap > LINE_WIDTH)
        layout.gap--;
    layout.widths[0] = MIN(layout.widths[0], LINE_WIDTH - figures_width - gaps * layout.gap);
    return layout;
}

/* A null row is the heading. */
static void append_row(GString *out, const struct table *table, const struct layout *layout,
                       const struct row *row)
{
    for (int c = 0; table->columns[c].title; c++) {
        if (!layout->widths[c])
            continue;

        g_autofree char *cell = shorten(row ? row->cells[c] : table->columns[c].title,
                                        layout->widths[c], table->columns[c].cut_at_end);
        int padding = layout->widths[c] - text_width(cell), gap = c ? layout->gap : 0;
        int before = table->columns[c].is_text ? 0 : padding;

        g_string_append_printf(out, "%*s%s%*s", gap + before, "", cell, padding - before, "");
    }
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

void text_append_table(GString *out, const struct table *table)
{
    guint rows = MIN(table->rows->len, table->brief_rows);
    struct layout layout = lay_out(table, rows);
    g_autofree char *heading = g_strdup_printf("%s (%s)", table->title, table->note);
    guint left_out = table->rows->len - rows + table->rows_left_out;

    g_string_append_c(out, '\n');
    text_append_wrapped(out, "", heading);
    append_row(out, table, &layout, NULL);
    for (guint r = 0; r < rows; r++)
        append_row(out, table, &layout, &g_array_index(table->rows, struct row, r));
    if (left_out)
        g_string_append_printf(out, ELLIPSIS " and %u more; --top ROWS shows them\n", left_out);
}

void text_render(const struct profile *profile, const struct view_options *options, GString *out)
{
    g_autofree char *title = view_title(profile);
    g_auto(GStrv) headlines = view_headlines(profile);
    g_auto(GStrv) notes = view_notes(profile, ALL_NOTES);
    g_autoptr(GPtrArray) tables = view_tables(profile, options);

    text_append_wrapped(out, "", title);
    for (char **headline = headlines; *headline && options->view == VIEW_SUMMARY; headline++)
        text_append_wrapped(out, "  ", *headline);
    for (char **note = notes; *note; note++)
        text_append_wrapped(out, "! ", *note);
    if (!tables->len && options->view != VIEW_SUMMARY)
        text_append_wrapped(out, "  ",
                            options->thread ? "No such thread made a probed call."
                                            : "No call was probed.");
    for (guint i = 0; i < tables->len; i++)
        if (((struct table *)tables->pdata[i])->brief_rows)
            text_append_table(out, tables->pdata[i]);
}
