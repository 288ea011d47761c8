/* One page that needs no other file, no network and no script. */
#include "report/format.h"
#include "report/units.h"
#include "report/view.h"

#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"" path "\"\n.byte 0\n.popsection");        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(page_html, "user/report/page.html");
EMBED(page_css, "user/report/page.css");

#define MAX_OPEN_NAME_LENGTH 120

/* As printf, but the arguments stay text. */
G_GNUC_PRINTF(2, 3) static void append_markup(GString *out, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *markup = g_markup_vprintf_escaped(format, args);

    va_end(args);
    g_string_append(out, markup);
}

static void append_name_cell(GString *out, const struct row *row)
{
    const char *name = row->cells[0];

    g_string_append_printf(out, "<td class=\"text\" style=\"--share:%.1f%%\">", 100 * row->share);
    if (g_utf8_strlen(name, -1) > MAX_OPEN_NAME_LENGTH) {
        g_autofree char *start = g_utf8_substring(name, 0, MAX_OPEN_NAME_LENGTH);

        append_markup(out, "<details><summary>%s&hellip;</summary>%s</details></td>", start, name);
    } else {
        append_markup(out, "%s</td>", name);
    }
}

static void append_table(GString *out, const struct table *table)
{
    const struct column *columns = table->columns;

    g_string_append(out, "<div class=\"table\" tabindex=\"0\"><table>\n<thead><tr>");
    for (int c = 0; columns[c].title; c++)
        append_markup(out, columns[c].is_text ? "<th class=\"text\">%s</th>" : "<th>%s</th>",
                      columns[c].title);
    g_string_append(out, "</tr></thead>\n<tbody>\n");
    for (guint r = 0; r < table->rows->len; r++) {
        const struct row *row = &g_array_index(table->rows, struct row, r);

        g_string_append(out, "<tr>");
        append_name_cell(out, row);
        for (int c = 1; columns[c].title; c++) {
            g_autofree char *cell = g_markup_escape_text(row->cells[c], -1);

            g_string_append(out, columns[c].is_text ? "<td class=\"text\">" : "<td>");
            g_string_append(g_string_append(out, cell), "</td>");
        }
        g_string_append(out, "</tr>\n");
    }
    g_string_append(out, "</tbody></table></div>\n");
}

static void append_tables(GString *out, const struct profile *profile)
{
    g_autoptr(GPtrArray) tables = view_tables(profile, &(struct view_options){.rows = G_MAXINT});

    view_calls(profile, &(struct view_options){VIEW_FLAT, .thread = "*"}, tables);
    FOR_EACH_ROW(table, table, tables) {
        append_markup(out, "<h2>%s <small>%s</small></h2>\n", table->title, table->note);
        append_table(out, table);
    }
}

static void append_summary(GString *out, const struct profile *profile)
{
    g_auto(GStrv) headlines = view_headlines(profile);
    g_auto(GStrv) notes = view_notes(profile);

    for (char **headline = headlines; *headline; headline++)
        append_markup(out, "<p class=\"headline\">%s</p>\n", *headline);
    for (char **note = notes; *note; note++)
        append_markup(out, "<p class=\"note\">%s</p>\n", *note);
}

static bool render_html(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                        GString *out, GError **error G_GNUC_UNUSED)
{
    g_autofree char *title = view_title(profile);
    /* Markup and the names of its slots, by turns. */
    g_auto(GStrv) parts = g_regex_split_simple("\\{\\{(\\w+)}}", page_html, 0, 0);

    for (int i = 0; parts[i]; i++) {
        if (i % 2 == 0)
            g_string_append(out, parts[i]);
        else if (g_str_equal(parts[i], "title"))
            append_markup(out, "%s", title);
        else if (g_str_equal(parts[i], "style"))
            g_string_append(out, page_css);
        else if (g_str_equal(parts[i], "summary"))
            append_summary(out, profile);
        else
            append_tables(out, profile);
    }
    return true;
}

const struct format html_format = {".html", false, render_html};
