#include "report/table.h"

#include "report/units.h"

#define MAX_INDENT 12

static void clear_row(void *row)
{
    for (int i = 0; i < MAX_COLUMNS; i++)
        g_free(((struct row *)row)->cells[i]);
}

struct table *table_new(const char *title, const char *note, const struct column *columns)
{
    struct table *table = g_new(struct table, 1);

    *table =
        (struct table){g_strdup(title), note, columns,
                       g_array_new(false, false, sizeof(struct row)), .brief_rows = BRIEF_ROWS};
    g_array_set_clear_func(table->rows, clear_row);
    return table;
}

void table_free(struct table *table)
{
    g_array_unref(table->rows);
    g_free(table->title);
    g_free(table);
}

/* Past some depth, its number stands for the rest of the indent. */
char *indented(const char *name, int64_t depth)
{
    g_autofree char *text = printable(name);

    if (depth > MAX_INDENT)
        return g_strdup_printf("%*" G_GINT64_FORMAT " %s", MAX_INDENT - 1, depth, text);
    return g_strdup_printf("%*s%s", (int)MAX(depth - 1, 0), "", text);
}

double share_of(int64_t part, int64_t whole)
{
    return part > 0 && whole > 0 ? (double)part / (double)whole : 0;
}

void add_sentence(GStrvBuilder *sentences, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *sentence = printable(raw);

    va_end(args);
    g_strv_builder_add(sentences, sentence);
}

int64_t mean_of(int64_t sum, int64_t count)
{
    return sum >= 0 && count > 0 ? sum / count : NOT_MEASURED;
}
