#include "report/call_tables.h"
#include "report/units.h"

#define TICKS_IN_SUMMARY 2

static struct table *view_average_tick(const struct ticks *ticks)
{
    static const struct column columns[] = {
        {"name", .is_text = true}, {.title = "calls"}, {.title = "total"}, {.title = "share"}, {0}};
    struct table *table = table_new("An average tick", "calls and time in it", columns);
    int64_t whole_ns = ticks->functions->len
                           ? ((struct tick_function_row *)ticks->functions->pdata[0])->total_ns
                           : 0;

    table->section = "Ticks";
    FOR_EACH_ROW(tick_function_row, row, ticks->functions)
        ADD_ROW(table, share_of(row->total_ns, whole_ns), printable(row->name),
                at_least(format_ratio(row->calls_per_tick), row->throttled),
                at_least(format_time(row->ns_per_tick), row->throttled),
                format_percent(row->total_ns, whole_ns));
    return table;
}

static struct table *view_slow_tick(const struct slow_tick_row *tick, guint rank)
{
    static const struct column columns[] = {{"name", .is_text = true, .cut_at_end = true},
                                            {.title = "offset"},
                                            {.title = "calls"},
                                            {.title = "total"},
                                            {.title = "share"},
                                            {0}};
    g_autofree char *start = format_time(tick->start_ns);
    g_autofree char *tid = format_id(tick->tid);
    g_autofree char *title = g_strdup_printf("Slow tick %u, at %s in tid %s", rank, start, tid);
    struct table *table = table_new(
        title, tick->is_cut ? "only its first paths" : "offset: of the first such call", columns);

    FOR_EACH_ROW(tick_call_row, call, tick->calls)
        ADD_ROW(table, share_of(call->total_ns, tick->duration_ns),
                indented(call->name, call->depth), format_time(call->offset_ns),
                format_count(call->calls), format_time(call->total_ns),
                format_percent(call->total_ns, tick->duration_ns));
    table->section = "Ticks";
    table->is_ordered = true;
    if (rank > TICKS_IN_SUMMARY)
        table->brief_rows = 0;
    return table;
}

void view_ticks(const struct ticks *ticks, GPtrArray *tables)
{
    if (!ticks)
        return;
    g_ptr_array_add(tables, view_average_tick(ticks));
    for (guint i = 0; i < ticks->slowest->len; i++)
        if (((struct slow_tick_row *)ticks->slowest->pdata[i])->calls->len)
            g_ptr_array_add(tables, view_slow_tick(ticks->slowest->pdata[i], i + 1));
}
