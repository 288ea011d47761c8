/* Ticks: how long they take, what an average one holds, and the slowest. */
#include "collect/call_tallies.h"
#include "monotonic.h"
#include "probe/skeleton.h"

static void list_calls(const struct collection *collection, const struct tick_log *log,
                       unsigned parent_slot, int64_t depth, GPtrArray *into)
{
    for (unsigned i = parent_slot; i < MIN(log->count, TICK_CALLS); i++) {
        const struct tick_call *call = &log->calls[i];

        if (call->parent_slot != parent_slot)
            continue;
        *(struct tick_call_row *)record_append(into, &tick_call_schema) = (struct tick_call_row){
            g_utf8_make_valid(function_numbered(collection, call->function)->name, -1), depth,
            (int64_t)call->offset_ns, (int64_t)call->total_ns, call->calls};
        list_calls(collection, log, i + 1, depth + 1, into);
    }
}

static void list_slowest(const struct collection *collection, GPtrArray *into)
{
    const struct tracer *tracer = collection->discovery->tracer;

    for (guint i = 0; i < tracer->slow_ticks->len; i++) {
        const struct tick_log *log = &g_array_index(tracer->slow_ticks, struct tick_log, i);
        struct slow_tick_row *row = record_append(into, &slow_tick_schema);

        row->tid = log->tid;
        row->start_ns = (int64_t)time_since(tracer->times.start_ns, log->began_ns);
        row->duration_ns = (int64_t)log->calls->total_ns;
        row->is_cut = log->is_cut;
        list_calls(collection, log, 0, 1, row->calls);
    }
}

static int longest_first(const void *left, const void *right)
{
    const struct tick_function_row *a = *(void *const *)left, *b = *(void *const *)right;

    return (a->total_ns < b->total_ns) - (a->total_ns > b->total_ns) ?: strcmp(a->name, b->name);
}

/* The calls inside ticks are those under a tick's function in the trees. */
static void add_calls_in_ticks(const struct collection *collection, const GPtrArray *tree,
                               GHashTable *rows, GPtrArray *into)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    int64_t tick_depth = 0;

    FOR_EACH_ROW(call_row, call, tree) {
        const struct function *function = catalog_find(collection->discovery->catalog, call->name);
        struct tick_function_row *row = g_hash_table_lookup(rows, call->name);

        if (!tick_depth || call->depth <= tick_depth)
            tick_depth = function && function->traits.is_tick ? call->depth : 0;
        if (!tick_depth)
            continue;
        if (!row) {
            row = record_append(into, &tick_function_schema);
            *row = (struct tick_function_row){g_strdup(call->name), .throttled = call->throttled};
            g_hash_table_insert(rows, row->name, row);
        }
        g_ptr_array_set_size(open, (int)(call->depth - tick_depth));
        row->calls += call->calls;
        if (!call->recursive || !g_ptr_array_find(open, row, NULL))
            row->total_ns += call->time.total_ns;
        g_ptr_array_add(open, row);
    }
}

/* A glob easily takes in a function's lambdas too, and each call of those is then a tick. */
static void note_several_functions(const struct collection *collection)
{
    struct profile *profile = collection->profile;
    const char *names[2];
    int64_t count = 0;

    FOR_EACH_ROW(function_row, row, profile->functions) {
        const struct function *function = catalog_find(collection->discovery->catalog, row->name);

        if (function && function->traits.is_tick && row->calls)
            names[count++ > 0] = row->name;
    }
    if (count > 1)
        profile_add_finding(profile, "several_tick_functions", "warning", count,
                            "The ticks are calls of several functions, such as %.100s and %.100s. "
                            "If one was meant, give --tick its name without wildcards.",
                            names[0], names[1]);
}

void collect_ticks(const struct tallies *tallies)
{
    const struct collection *collection = tallies->collection;
    const struct wishes *wishes = collection->discovery->wishes;

    if (!wishes->tick)
        return;

    g_autoptr(GHashTable) rows = g_hash_table_new(g_str_hash, g_str_equal);
    const struct tally *tally = tally_of(tallies, ALL_THREADS, SUBJECT_TICKS);
    struct ticks *ticks = collection->profile->ticks = record_new(&ticks_schema);

    ticks->function = g_utf8_make_valid(wishes->tick->text, -1);
    describe_durations(&ticks->lengths, &tally->stats.finished, tally->buckets,
                       !collection->profile->lost.by_cause[LOST_HISTOGRAM_FULL]);
    if (wishes->tick_budget_ns) {
        ticks->budget_ns = wishes->tick_budget_ns;
        ticks->over_budget = (int64_t)collection->bpf->bss->ticks_over_budget;
    }
    if (collection->profile->duration_ns > 0)
        ticks->per_second = ratio_of((double)ticks->lengths.count * NS_PER_SECOND /
                                     (double)collection->profile->duration_ns);
    note_several_functions(collection);
    list_slowest(collection, ticks->slowest);
    FOR_EACH_ROW(thread_row, thread, collection->profile->threads)
        add_calls_in_ticks(collection, thread->tree, rows, ticks->functions);
    g_ptr_array_sort(ticks->functions, longest_first);

    /* The trees also hold the ticks that have not ended. */
    const double begun = (double)MAX(collection->bpf->bss->ticks_begun, 1);

    FOR_EACH_ROW(tick_function_row, row, ticks->functions) {
        row->calls_per_tick = ratio_of((double)row->calls / begun);
        row->ns_per_tick = (int64_t)((double)row->total_ns / begun);
    }
}
