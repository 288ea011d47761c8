/* What the page's script draws from. Each thread is apart, and is parsed only when it is chosen. */
#include "profile/call_graph.h"
#include "profile/processes.h"
#include "report/html.h"
#include "report/json.h"
#include "report/process_tables.h"
#include "report/scheduler_tables.h"
#include "report/tracks.h"
#include "report/units.h"

#define BEGIN_DATA "<script type=\"application/json\" "
#define END_DATA "</script>\n"

struct writer {
    GString *out;
    GPtrArray *names;
    GHashTable *numbers; /* name -> its place in the names, from 1 */
};

static int64_t number_of(const struct writer *writer, const char *name)
{
    guint number = GPOINTER_TO_UINT(g_hash_table_lookup(writer->numbers, name));

    if (!number) {
        g_ptr_array_add(writer->names, (void *)name);
        g_hash_table_insert(writer->numbers, (void *)name,
                            GUINT_TO_POINTER(number = writer->names->len));
    }
    return number - 1;
}

static void append_key(GString *out, const char *key, const char *opener)
{
    json_begin_item(out);
    g_string_append_printf(out, "\"%s\":%s", key, opener);
}

static void append_text(GString *out, const char *key, const char *text)
{
    if (key)
        append_key(out, key, "");
    else
        json_begin_item(out);
    json_append_string(out, text);
}

static void begin(GString *out, const char *opener)
{
    json_begin_item(out);
    g_string_append(out, opener);
}

static void append_figures(GString *out, const int64_t *figures, size_t count)
{
    begin(out, "[");
    for (size_t i = 0; i < count; i++) {
        json_begin_item(out);
        json_append_figure(out, figures[i]);
    }
    g_string_append_c(out, ']');
}

#define FIGURES(out, ...)                                                                          \
    append_figures(out, (int64_t[]){__VA_ARGS__}, G_N_ELEMENTS(((int64_t[]){__VA_ARGS__})))

static void append_table(GString *out, const struct table *table)
{
    begin(out, "{");
    append_text(out, "title", table->title);
    append_text(out, "note", table->note);
    append_text(out, "section", table->section);
    append_key(out, "isOrdered", table->is_ordered ? "true" : "false");
    append_key(out, "columns", "[");
    for (const struct column *column = table->columns; column->title; column++) {
        begin(out, "{");
        append_text(out, "title", column->title);
        append_key(out, "isText", column->is_text ? "true}" : "false}");
    }
    g_string_append(out, "],\"rows\":[");
    for (guint r = 0; r < table->rows->len; r++) {
        const struct row *row = &g_array_index(table->rows, struct row, r);

        begin(out, "{\"cells\":[");
        for (int c = 0; table->columns[c].title; c++)
            append_text(out, NULL, row->cells[c]);
        g_string_append_printf(out, "],\"share\":%.3f", row->share);
        if (row->histogram) {
            append_key(out, "histogram", "");
            json_append_numbers(out, row->histogram);
        }
        g_string_append_c(out, '}');
    }
    g_string_append(out, "]}");
}

static void append_thread(const struct writer *writer, const struct profile *profile,
                          const struct thread_row *thread)
{
    g_autoptr(GPtrArray) tree = call_tree_of(thread);
    g_autofree char *label = thread_label(profile, thread);
    GString *out = writer->out;
    guint depth = 0;

    g_string_append(out, BEGIN_DATA);
    append_markup(out, "data-thread=\"%s\">{\"tree\":[", label);
    FOR_EACH_ROW(call_row, row, tree) {
        depth = depth_after(depth, row->depth);
        FIGURES(out, number_of(writer, row->name), depth, row->calls, row->time.total_ns,
                row->time.self_ns, row->time.wait_ns, row->throttled);
    }
    g_string_append(out, "],\"functions\":[");
    FOR_EACH_ROW(function_row, row, thread->functions)
        FIGURES(out, number_of(writer, row->name), row->throttled, row->calls, row->time.total_ns,
                row->time.self_ns, row->time.wait_ns, row->finished.mean_ns, row->finished.p99_ns,
                row->finished.max_ns);
    g_string_append(out, "]}" END_DATA);
}

static void append_parallelism(const struct writer *writer, const char *name,
                               const struct region_row *row)
{
    GString *out = writer->out;

    begin(out, "{\"name\":");
    json_append_figure(out, number_of(writer, name));
    append_key(out, "work", "");
    json_append_figure(out, row->work_ns);
    append_key(out, "span", "");
    json_append_figure(out, row->span_ns);
    append_key(out, "parallelism", "");
    json_append_ratio(out, row->parallelism);
    append_key(out, "speedups", "[");
    FOR_EACH_ROW(speedup_row, speedup, row->speedups) {
        if (speedup->cores <= 0 || speedup->at_least <= 0 || speedup->at_most <= 0)
            continue;
        begin(out, "[");
        g_string_append_printf(out, "%" G_GINT64_FORMAT ",%g,%g]", speedup->cores,
                               speedup->at_least, speedup->at_most);
    }
    g_string_append(out, "]}");
}

static void append_scheduler(const struct writer *writer, const struct scheduler_row *scheduler,
                             GHashTable *shared_tids)
{
    GString *out = writer->out;
    int64_t left_out = 0;

    begin(out, "{\"runtime\":");
    json_append_figure(out, number_of(writer, scheduler->runtime));
    append_key(out, "steals", "[");
    FOR_EACH_ROW(steal_row, row, scheduler->steal_matrix) {
        if (g_hash_table_contains(shared_tids, &row->thief) ||
            g_hash_table_contains(shared_tids, &row->victim))
            left_out = add_figures(left_out, row->steals);
        else
            FIGURES(out, row->thief, row->victim, row->steals);
    }
    g_string_append(out, "],\"stealsLeftOut\":");
    json_append_figure(out, left_out);
    append_key(out, "regions", "[");
    if (scheduler->work_ns >= 0)
        append_parallelism(writer, "all regions",
                           &(struct region_row){.work_ns = scheduler->work_ns,
                                                .span_ns = scheduler->span_ns,
                                                .parallelism = scheduler->parallelism,
                                                .speedups = scheduler->speedups});
    FOR_EACH_ROW(region_row, row, scheduler->regions)
        if (row->speedups->len)
            append_parallelism(writer, region_name(row), row);
    g_string_append(out, "]}");
}

static void append_timeline(const struct writer *writer, const struct profile *profile)
{
    g_auto(Tracks) tracks = tracks_of(profile);
    g_autofree char *extent = timeline_extent(profile->timeline);
    GString *out = writer->out;

    append_key(out, "timeline", "{");
    append_text(out, "extent", extent);
    append_key(out, "tracks", "[");
    FOR_EACH_ROW(track, track, tracks.tracks) {
        g_autofree char *name =
            profile->processes->len > 1
                ? g_strdup_printf("%" G_GINT64_FORMAT ": %s", track->pid, track->name)
                : g_strdup(track->name);

        begin(out, "{");
        append_text(out, "label", name);
        append_key(out, "isDevice", track->tid >= FIRST_DEVICE_TID ? "true}" : "false}");
    }
    g_string_append(out, "],\"events\":[");
    FOR_EACH_ROW(placed_event, event, tracks.events)
        FIGURES(out, number_of(writer, event->row->name), event->track->number,
                event->row->start_ns, event->row->duration_ns,
                event->launch ? (int64_t)event->launch->number : NOT_MEASURED, event->throttled);
    g_string_append(out, "]}");
}

static void append_charts(const struct writer *writer, const struct profile *profile)
{
    g_autoptr(GHashTable) shared_tids = thread_ids_shared(profile);
    GString *out = writer->out;

    append_key(out, "schedulers", "[");
    FOR_EACH_ROW(scheduler_row, row, profile->schedulers)
        append_scheduler(writer, row, shared_tids);
    g_string_append_c(out, ']');
    if (profile->ticks) {
        append_key(out, "tickLengths", "");
        json_append_numbers(out, profile->ticks->lengths.histogram);
    }
    if (profile->timeline)
        append_timeline(writer, profile);
}

void html_append_data(GString *out, const struct page *page)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GHashTable) numbers = g_hash_table_new(g_str_hash, g_str_equal);
    const struct writer writer = {out, names, numbers};

    if (page->profile)
        FOR_EACH_ROW(thread_row, thread, page->profile->threads)
            if (thread->functions->len || thread->tree->len)
                append_thread(&writer, page->profile, thread);
    g_string_append(out, BEGIN_DATA "id=\"data\">{\"tables\":[");
    FOR_EACH_ROW(table, table, page->tables)
        if (table->section)
            append_table(out, table);
    g_string_append_c(out, ']');
    if (page->profile)
        append_charts(&writer, page->profile);
    append_key(out, "names", "[");
    for (guint i = 0; i < names->len; i++) {
        g_autofree char *name = printable(names->pdata[i]);

        append_text(out, NULL, name);
    }
    g_string_append(out, "]}" END_DATA);
}
