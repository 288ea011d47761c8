#include "report/recent.h"

#include "report/format.h"
#include "report/units.h"
#include "report/view.h"

/* What a row of any kind has, to be compared. */
struct tally {
    const char *name;
    int64_t count, ns, recent_count, recent_ns;
    bool throttled;
};

static struct tally *tally_named(GHashTable *tallies, const char *name)
{
    if (!g_hash_table_contains(tallies, name))
        g_hash_table_insert(tallies, (void *)name,
                            g_memdup2(&(struct tally){.name = name}, sizeof(struct tally)));
    return g_hash_table_lookup(tallies, name);
}

static void add(GHashTable *tallies, bool is_now, struct tally row)
{
    struct tally *tally = tally_named(tallies, row.name);

    tally->recent_count += is_now ? row.count : -row.count;
    tally->recent_ns += MAX(row.ns, 0) * (is_now ? 1 : -1);
    if (!is_now)
        return;
    tally->count += row.count;
    tally->ns = add_figures(tally->ns, row.ns);
    tally->throttled |= row.throttled;
}

static void add_profile(GHashTable *calls, GHashTable *others, const struct profile *profile,
                        bool is_now)
{
    FOR_EACH_ROW(function_row, row, profile->functions)
        add(calls, is_now,
            (struct tally){row->name, row->calls, own_time(&row->time),
                           .throttled = row->throttled});
    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        add(others, is_now,
            (struct tally){row->name, row->launches,
                           .ns = row->throttled ? NOT_MEASURED : row->device_ns});
    FOR_EACH_ROW(scheduler_row, row, profile->schedulers)
        if (row->steals >= 0)
            add(others, is_now, (struct tally){"(steals)", row->steals, .ns = row->steal_ns});
    if (profile->ticks)
        add(others, is_now,
            (struct tally){"(ticks)", profile->ticks->lengths.count,
                           .ns = MAX(profile->ticks->lengths.sum_ns, 0)});
    if (profile->ticks && profile->ticks->over_budget >= 0)
        add(others, is_now,
            (struct tally){"(ticks over budget)", profile->ticks->over_budget, .ns = NOT_MEASURED});
}

static int busiest_first(const void *left, const void *right, void *order)
{
    const struct tally *a = left, *b = right;

    if (GPOINTER_TO_INT(order) == BY_NAME)
        return strcmp(a->name, b->name);
    return (GPOINTER_TO_INT(order) == BY_CALLS ? 0 : larger_first(a->recent_ns, b->recent_ns))
               ?: larger_first(a->recent_count, b->recent_count) ?: strcmp(a->name, b->name);
}

static void append_tallies(GString *out, const char *title, const char *note, GHashTable *tallies,
                           const struct view_options *options)
{
    static const struct column columns[] = {
        {"name", .is_text = true}, {.title = "recent"}, {.title = "time"}, {.title = "each"},
        {.title = "lifetime"},     {.title = "time"},   {.title = "each"}, {0}};
    g_autoptr(GList) rows = g_list_sort_with_data(g_hash_table_get_values(tallies), busiest_first,
                                                  GINT_TO_POINTER(options->order));
    struct table *table = table_new(title, note, columns);

    for (const GList *entry = rows; entry && table->rows->len < (options->rows ?: BRIEF_ROWS);
         entry = entry->next) {
        const struct tally *row = entry->data;
        int64_t recent_count = row->throttled ? NOT_MEASURED : MAX(row->recent_count, 0);
        int64_t recent_ns = row->throttled || row->ns < 0 ? NOT_MEASURED : MAX(row->recent_ns, 0);

        ADD_ROW(table, 0, printable(row->name), format_count(recent_count), format_time(recent_ns),
                format_time(recent_count > 0 && recent_ns >= 0 ? recent_ns / recent_count
                                                               : NOT_MEASURED),
                at_least(format_count(row->count), row->throttled),
                at_least(format_time(row->ns), row->throttled),
                format_time(row->count > 0 && row->ns >= 0 ? row->ns / row->count : NOT_MEASURED));
    }
    table->brief_rows = table->rows->len;
    if (table->rows->len)
        text_append_table(out, table);
    table_free(table);
}

void recent_render(const struct profile *now, const struct profile *before,
                   const struct view_options *options, GString *out)
{
    g_autoptr(GHashTable) calls = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_autoptr(GHashTable) others = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    g_auto(GStrv) losses = view_notes(now, NOTE_LOSSES);
    g_autofree char *title = view_title(now);
    g_autofree char *interval = format_time(now->duration_ns - (before ? before->duration_ns : 0));

    add_profile(calls, others, now, true);
    if (before)
        add_profile(calls, others, before, false);
    g_string_append_printf(out, "%s; recent is the last %s\n", title, interval);
    for (char **loss = losses; *loss; loss++)
        text_append_wrapped(out, "! ", *loss);
    append_tallies(out, "Calls", "time: self and wait", calls, options);
    append_tallies(out, "Kernels and more", "time: on the device, looking for work, or in ticks",
                   others, options);
    g_string_append_c(out, '\n');
}
