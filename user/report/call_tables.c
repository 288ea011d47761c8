#include "report/call_tables.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "profile/call_graph.h"
#include "report/units.h"

#define TREES_IN_SUMMARY 2
#define ROWS_IN_VIEW 40
#define EDGES_SHOWN 6
#define DEPTH_RANGES 12

/* What every kind of row is sorted by. */
struct sort_key {
    const char *name;
    int64_t calls;
    struct time_figures time;
};

static int compare_keys(struct sort_key a, struct sort_key b, enum call_order order)
{
    const int64_t of_a[] = {
        [BY_OWN] = own_time(&a.time), a.time.self_ns, a.time.wait_ns, a.time.total_ns, a.calls, 0};
    const int64_t of_b[] = {
        [BY_OWN] = own_time(&b.time), b.time.self_ns, b.time.wait_ns, b.time.total_ns, b.calls, 0};

    return larger_first(of_a[order], of_b[order]) ?: strcmp(a.name, b.name);
}

static int compare_functions(const void *left, const void *right, void *order)
{
    const struct function_row *a = *(void *const *)left, *b = *(void *const *)right;

    return compare_keys((struct sort_key){a->name, a->calls, a->time},
                        (struct sort_key){b->name, b->calls, b->time}, GPOINTER_TO_INT(order));
}

static char *thread_title(const char *what, const struct thread_row *thread)
{
    g_autofree char *name = printable(thread->name);
    g_autofree char *tid = format_id(thread->tid);

    return g_strdup_printf("%s of %s, tid %s", what, name, tid);
}

static char *marked_name(const char *name, int64_t depth, bool recursive, bool is_open)
{
    g_autofree char *text = indented(name, depth);

    return g_strconcat(text, recursive ? "*" : "", is_open ? " (open)" : "", NULL);
}

static struct table *view_flat(const GPtrArray *functions, enum call_order order)
{
    static const struct column columns[] = {
        {"name", .is_text = true},
        {.title = "calls"},
        {.title = "total"},
        {.title = "self"},
        {.title = "wait"},
        {"child", .only_if_wide = true},
        {"CPU", .only_if_wide = true},
        {"share", .only_if_wide = true},
        {"min", .only_if_wide = true},
        {.title = "mean"},
        {"p50", .only_if_wide = true},
        {.title = "p99"},
        {.title = "max"},
        {"std dev", .only_if_wide = true},
        {0},
    };
    struct table *table =
        table_new("Calls", "total = self + wait + calls inside; * recursive, + at least", columns);
    g_autoptr(GPtrArray) sorted = g_ptr_array_copy((GPtrArray *)functions, NULL, NULL);
    int64_t all = own_time_of_all(functions);

    g_ptr_array_sort_with_data(sorted, compare_functions, GINT_TO_POINTER(order ?: BY_OWN));
    FOR_EACH_ROW(function_row, row, sorted) {
        const struct duration_figures *finished = &row->finished;

        ADD_ROW(table, share_of(own_time(&row->time), all),
                marked_name(row->name, 1, row->recursive, false),
                at_least(format_count(row->calls), row->throttled),
                at_least(format_time(row->time.total_ns), row->throttled),
                format_time(row->time.self_ns), format_time(row->time.wait_ns),
                format_time(row->time.child_ns), format_time(row->time.cpu_ns),
                format_percent(own_time(&row->time), all), format_time(finished->min_ns),
                format_time(finished->mean_ns), format_time(finished->p50_ns),
                format_time(finished->p99_ns), format_time(finished->max_ns),
                format_time(finished->stddev_ns));
        LAST_ROW(table).histogram = finished->histogram;
    }
    return table;
}

struct tree_node {
    const struct call_row *call;
    GPtrArray *children;
    guint depth;
    bool is_shown;
};

static int compare_nodes(const void *left, const void *right, void *order)
{
    const struct call_row *a = (*(struct tree_node *const *)left)->call,
                          *b = (*(struct tree_node *const *)right)->call;

    return compare_keys((struct sort_key){a->name, a->calls, a->time},
                        (struct sort_key){b->name, b->calls, b->time}, GPOINTER_TO_INT(order));
}

static int longest_node_first(const void *left, const void *right)
{
    return larger_first((*(struct tree_node *const *)left)->call->time.total_ns,
                        (*(struct tree_node *const *)right)->call->time.total_ns);
}

/* The first node is the root. Those with the most time are shown, which takes in their callers. */
static struct tree_node *build_tree(const GPtrArray *tree, guint rows)
{
    struct tree_node *nodes = g_new0(struct tree_node, tree->len + 1);
    g_autoptr(GPtrArray) open = g_ptr_array_new();
    g_autoptr(GPtrArray) by_time = g_ptr_array_new();

    nodes->children = g_ptr_array_new();
    g_ptr_array_add(open, nodes);
    for (guint i = 1; i <= tree->len; i++) {
        const struct call_row *call = tree->pdata[i - 1];

        nodes[i] = (struct tree_node){call, g_ptr_array_new(),
                                      depth_after(open->len - 1, call->depth), false};
        g_ptr_array_set_size(open, (int)nodes[i].depth);
        g_ptr_array_add(((struct tree_node *)open->pdata[open->len - 1])->children, &nodes[i]);
        g_ptr_array_add(open, &nodes[i]);
        g_ptr_array_add(by_time, &nodes[i]);
    }
    g_ptr_array_sort(by_time, longest_node_first);
    for (guint i = 0; i < MIN(rows, by_time->len); i++)
        ((struct tree_node *)by_time->pdata[i])->is_shown = true;
    return nodes;
}

static struct table *view_tree(const struct thread_row *thread, enum call_order order, guint rows)
{
    static const struct column columns[] = {
        {"name", .is_text = true, .cut_at_end = true},
        {.title = "calls"},
        {.title = "total"},
        {.title = "self"},
        {.title = "blocked"},
        {.title = "runnable"},
        {.title = "CPU"},
        {0},
    };
    g_autofree char *title = thread_title("Call tree", thread);
    struct table *table = table_new(title, "CPU: of the total", columns);
    g_autofree struct tree_node *nodes = build_tree(thread->tree, rows);
    g_autoptr(GPtrArray) pending = g_ptr_array_new();

    for (struct tree_node *node = nodes; node;
         node = pending->len ? g_ptr_array_steal_index(pending, pending->len - 1) : NULL) {
        g_autoptr(GPtrArray) children = node->children;
        const struct call_row *call = node->call;

        g_ptr_array_sort_with_data(children, compare_nodes, GINT_TO_POINTER(order ?: BY_TOTAL));
        for (guint i = children->len; i-- > 0;)
            g_ptr_array_add(pending, children->pdata[i]);
        if (node->is_shown)
            ADD_ROW(table, 0,
                    marked_name(call->name, node->depth, call->recursive, call->open_calls > 0),
                    at_least(format_count(call->calls), call->throttled),
                    at_least(format_time(call->time.total_ns), call->throttled),
                    format_time(call->time.self_ns), format_time(call->time.blocked_ns),
                    format_time(call->time.runnable_ns), format_time(call->time.cpu_ns));
    }
    table->brief_rows = rows;
    table->rows_left_out = thread->tree->len - table->rows->len;
    return table;
}

static struct sort_key key_in_graph(const void *entry)
{
    const struct graph_function *function = *(void *const *)entry;

    return (struct sort_key){function->name,
                             function->calls,
                             {function->total_ns, function->self_ns, .wait_ns = function->wait_ns}};
}

static int compare_in_graph(const void *left, const void *right, void *order)
{
    return compare_keys(key_in_graph(left), key_in_graph(right), GPOINTER_TO_INT(order));
}

static void add_edges(struct table *table, const GPtrArray *edges, bool are_callers)
{
    for (guint i = 0; i < MIN(edges->len, EDGES_SHOWN); i++) {
        const struct call_edge *edge = edges->pdata[i];
        g_autofree char *name = printable(!are_callers   ? edge->callee->name
                                          : edge->caller ? edge->caller->name
                                                         : "(outermost)");

        ADD_ROW(table, 0, g_strconcat(are_callers ? "  from " : "  to ", name, NULL),
                at_least(format_count(edge->calls), edge->callee->throttled),
                at_least(format_time(edge->total_ns), edge->callee->throttled), g_strdup(""),
                g_strdup(""));
    }
    if (edges->len > EDGES_SHOWN)
        ADD_ROW(
            table, 0,
            g_strdup_printf("  %s %u more", are_callers ? "from" : "to", edges->len - EDGES_SHOWN),
            g_strdup(""), g_strdup(""), g_strdup(""), g_strdup(""));
}

static struct table *view_callers(const GPtrArray *threads, enum call_order order, guint rows)
{
    static const struct column columns[] = {
        {"name", .is_text = true}, {.title = "calls"}, {.title = "total"},
        {.title = "self"},         {.title = "wait"},  {0},
    };
    struct table *table =
        table_new("Callers and callees", "above and below each function", columns);
    g_autoptr(GPtrArray) functions = call_graph_new(threads);

    g_ptr_array_sort_with_data(functions, compare_in_graph, GINT_TO_POINTER(order ?: BY_TOTAL));
    for (guint i = 0; i < MIN(functions->len, rows); i++) {
        const struct graph_function *function = functions->pdata[i];

        if (i)
            ADD_ROW(table, 0, g_strdup(""), g_strdup(""), g_strdup(""), g_strdup(""), g_strdup(""));
        add_edges(table, function->callers, true);
        ADD_ROW(table, 0, printable(function->name),
                at_least(format_count(function->calls), function->throttled),
                at_least(format_time(function->total_ns), function->throttled),
                format_time(function->self_ns), format_time(function->wait_ns));
        add_edges(table, function->callees, false);
    }
    table->brief_rows = G_MAXUINT;
    table->rows_left_out = functions->len - MIN(functions->len, rows);
    return table;
}

static GPtrArray *chosen_threads(const struct profile *profile, const char *choice)
{
    GPtrArray *threads = g_ptr_array_new();

    FOR_EACH_ROW(thread_row, thread, profile->threads) {
        g_autofree char *tid = format_id(thread->tid);

        if (thread->functions->len &&
            (!choice || g_str_equal(choice, tid) || fnmatch(choice, thread->name, 0) == 0))
            g_ptr_array_add(threads, thread);
    }
    return threads;
}

static void add_flat(GPtrArray *tables, const GPtrArray *functions, const struct thread_row *thread,
                     enum call_order order, guint rows)
{
    struct table *table = view_flat(functions, order);

    if (thread) {
        g_free(table->title);
        table->title = thread_title("Calls", thread);
        table->note = "* recursive, + at least";
    }
    table->brief_rows = rows;
    table->section = "Calls";
    g_ptr_array_add(tables, table);
}

void view_calls(const struct profile *profile, const struct view_options *options,
                GPtrArray *tables)
{
    g_autoptr(GPtrArray) threads = chosen_threads(profile, options->thread);
    const enum call_view view = options->view;
    const guint rows = options->rows ?: view == VIEW_SUMMARY ? BRIEF_ROWS : ROWS_IN_VIEW;
    guint trees = 0;

    if (view == VIEW_CALLERS)
        g_ptr_array_add(tables, view_callers(threads, options->order, rows));
    if (view <= VIEW_FLAT && !options->thread)
        add_flat(tables, profile->functions, NULL, options->order, rows);
    FOR_EACH_ROW(thread_row, thread, threads) {
        if (view <= VIEW_FLAT && options->thread)
            add_flat(tables, thread->functions, thread, options->order, rows);
        if (view == VIEW_TREE ||
            (view == VIEW_SUMMARY && thread->depths->len > 1 && trees++ < TREES_IN_SUMMARY))
            g_ptr_array_add(tables, view_tree(thread, options->order, rows));
    }
}

struct table *view_stack_use(const struct profile *profile)
{
    static const struct column columns[] = {
        {"thread", .is_text = true}, {.title = "tid"},   {.title = "calls"},
        {.title = "in calls"},       {.title = "depth"}, {.title = "stack"},
        {.title = "touched"},        {.title = "limit"}, {0},
    };
    struct table *table =
        table_new("Stack depth", "stack: at a probe, so a lower bound; touched: ever", columns);
    int64_t all = own_time_of_all(profile->functions);

    FOR_EACH_ROW(thread_row, row, profile->threads) {
        int64_t ns = own_time_of_all(row->functions);

        ADD_ROW(table, share_of(ns, all), printable(row->name), format_id(row->tid),
                format_count(SUM(row->functions, function_row, calls)), format_time(ns),
                format_count(row->max_depth), format_bytes(row->max_stack_bytes),
                format_bytes(row->touched_stack_bytes), format_bytes(row->stack_limit_bytes));
    }
    return table;
}

struct table *view_depths(const struct profile *profile)
{
    static const struct column columns[] = {
        {"depth", .is_text = true}, {.title = "calls"}, {.title = "share"}, {0}};
    struct table *table = table_new("Nesting", "calls by how many probed calls were open", columns);
    int64_t calls[DEPTH_RANGES + 1] = {0}, all = 0;

    FOR_EACH_ROW(thread_row, thread, profile->threads) {
        FOR_EACH_ROW(depth_row, row, thread->depths) {
            int range = MIN(row->depth > 1 ? (int)g_bit_storage(row->depth - 1) : 0, DEPTH_RANGES);

            calls[range] = add_figures(calls[range], row->calls);
            all = add_figures(all, row->calls);
        }
    }
    table->is_ordered = true;
    for (int range = 0; range <= DEPTH_RANGES && add_figures(calls[0], calls[1]) < all; range++)
        if (calls[range])
            ADD_ROW(table, share_of(calls[range], all),
                    range < 2 ? format_id(range + 1)
                              : g_strdup_printf("%d - %d", (1 << (range - 1)) + 1, 1 << range),
                    format_count(calls[range]), format_percent(calls[range], all));
    return table;
}
