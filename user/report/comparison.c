#include "report/comparison.h"

#include <math.h>

#include "report/format.h"
#include "report/html.h"
#include "report/units.h"

enum group {
    OVER_THE_LIMIT,
    SLOWER,
    FASTER,
    NOT_COMPARED,
    GROUPS,
};

guint comparison_failures(const struct comparison *comparison)
{
    guint failures = 0;

    FOR_EACH_ROW(change, change, comparison->changes)
        failures += change_fails(change, comparison->limit_percent);
    return failures;
}

static char *time_cell(const struct timing *side)
{
    return side->name ? at_least(format_time(side->ns), side->is_lower_bound) : g_strdup("absent");
}

static char *percent_cell(double percent)
{
    return isfinite(percent) ? g_strdup_printf(percent < 1e5 ? "%+.1f%%" : "%+.1e%%", percent)
                             : g_strdup("-");
}

static void add_change(struct table *table, const struct change *change, int64_t largest_ns)
{
    const struct timing *old = &change->old, *new = &change->new;
    const bool is_known = change->verdict != VERDICT_UNKNOWN;
    const int64_t ns = is_known ? llabs(new->ns - old->ns) : NOT_MEASURED;
    g_autofree char *size = format_time(ns);
    double each = is_known && old->count > 0 && new->count > 0
                      ? (100 + change->percent) * (double)old->count / (double)new->count - 100
                      : NAN;

    ADD_ROW(table, share_of(ns, largest_ns), printable(change->name), g_strdup(change->kind),
            time_cell(old), time_cell(new),
            g_strconcat(!is_known           ? ""
                        : new->ns > old->ns ? "+"
                                            : "-",
                        size, NULL),
            percent_cell(is_known ? change->percent : NAN), percent_cell(each),
            format_count(old->count), format_count(new->count));
}

static GPtrArray *tables_of(const struct comparison *comparison)
{
    static const struct column columns[] = {
        {"name", .is_text = true},
        {"kind", .is_text = true},
        {.title = "old"},
        {.title = "new"},
        {.title = "change"},
        {.title = "percent"},
        {.title = "each"},
        {"old count", .only_if_wide = true},
        {"new count", .only_if_wide = true},
        {0},
    };
    static const char *const titles[] = {"Over the limit", "Slower", "Faster", "Not compared"};
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    int64_t largest_ns = 0;

    for (enum group group = 0; group < GROUPS; group++) {
        struct table *table = table_new(
            titles[group],
            group == NOT_COMPARED ? "a side is absent, not measured, or + a lower bound"
                                  : "total times; each: the change for one call or launch",
            columns);

        table->section = "Changes";
        table->brief_rows = comparison->rows ?: BRIEF_ROWS;
        g_ptr_array_add(tables, table);
    }
    FOR_EACH_ROW(change, change, comparison->changes) {
        enum group group = change_fails(change, comparison->limit_percent) ? OVER_THE_LIMIT
                           : change->verdict == VERDICT_SLOWER             ? SLOWER
                           : change->verdict == VERDICT_FASTER             ? FASTER
                                                                           : NOT_COMPARED;

        if (group != NOT_COMPARED)
            largest_ns = MAX(largest_ns, llabs(change->new.ns - change->old.ns));
        if (change->verdict != VERDICT_SAME)
            add_change(tables->pdata[group], change, largest_ns);
    }
    for (guint i = tables->len; i-- > 0;)
        if (!((struct table *)tables->pdata[i])->rows->len)
            g_ptr_array_remove_index(tables, i);
    return tables;
}

static char *title_of(const struct comparison *comparison)
{
    g_autofree char *title =
        g_strdup_printf("From %s to %s", comparison->old_name, comparison->new_name);

    return printable(title);
}

static GStrv headlines_of(const struct comparison *comparison)
{
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();
    guint counts[VERDICT_UNKNOWN + 1] = {0};

    FOR_EACH_ROW(change, change, comparison->changes)
        counts[change->verdict]++;
    add_sentence(sentences, "%u slower, %u faster, %u the same, %u not compared.",
                 counts[VERDICT_SLOWER], counts[VERDICT_FASTER], counts[VERDICT_SAME],
                 counts[VERDICT_UNKNOWN]);
    if (comparison->limit_percent >= 0)
        add_sentence(sentences,
                     "%u over the limit of %g%%, which spares times under 1%% of the old run's.",
                     comparison_failures(comparison), comparison->limit_percent);
    return g_strv_builder_end(sentences);
}

void comparison_render_text(const struct comparison *comparison, GString *out)
{
    g_autofree char *title = title_of(comparison);
    g_auto(GStrv) headlines = headlines_of(comparison);
    g_autoptr(GPtrArray) tables = tables_of(comparison);

    text_append_wrapped(out, "", title);
    for (char **headline = headlines; *headline; headline++)
        text_append_wrapped(out, "  ", *headline);
    FOR_EACH_ROW(table, table, tables)
        text_append_table(out, table);
}

void comparison_render_html(const struct comparison *comparison, GString *out)
{
    g_autofree char *title = title_of(comparison);
    g_auto(GStrv) headlines = headlines_of(comparison);
    g_autoptr(GPtrArray) tables = tables_of(comparison);

    html_append_page(out, &(struct page){title, headlines, tables, NULL});
}
