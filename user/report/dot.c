/* The task DAG, or else the call graph, for Graphviz. */
#include <inttypes.h>

#include "profile/call_graph.h"
#include "report/format.h"
#include "report/scheduler_tables.h"
#include "report/units.h"
#include "report/view.h"

#define CRITICAL " color=red penwidth=2.5"
#define MAX_FUNCTIONS 80
#define MAX_CALLERS 8
#define MAX_LABEL_LENGTH 100

/* For the inside of a quoted label, where Graphviz also reads HTML's entities. */
static char *label_text(const char *name)
{
    g_autofree char *start = printable_start(name, MAX_LABEL_LENGTH);
    GString *text = g_string_new(start);

    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_replace(text, "&", "&amp;", 0);
    return g_string_free(text, false);
}

static void append_edge(GString *out, int cluster, const struct node_row *from,
                        const struct node_row *to)
{
    bool is_longest = to->after == from->id;
    int64_t end_ns = add_figures(from->start_ns, from->work_ns);
    int64_t undrawn_ns = is_longest && end_ns >= 0 ? to->start_ns - end_ns : 0;
    g_autofree char *undrawn = format_time(undrawn_ns);

    g_string_append_printf(out, "  n%d_%" PRId64 " -> n%d_%" PRId64 " [%s", cluster, from->id,
                           cluster, to->id, is_longest && to->critical ? CRITICAL : "");
    if (undrawn_ns > 0 && from->before != to->id && (from->tid >= 0 || to->tid < 0))
        g_string_append_printf(out, " style=dashed label=\"%s not drawn\"", undrawn);
    g_string_append(out, "];\n");
}

static void append_node(GString *out, int cluster, const struct node_row *node, GHashTable *nodes)
{
    const struct node_row *after = g_hash_table_lookup(nodes, &node->after);
    const struct node_row *before = g_hash_table_lookup(nodes, &node->before);
    g_autofree char *work = format_time(node->work_ns);

    g_string_append_printf(out, "  n%d_%" PRId64 " [", cluster, node->id);
    if (node->tid < 0)
        g_string_append(out, "shape=point width=0.12");
    else
        g_string_append_printf(out, "label=\"%s\" tooltip=\"thread %" PRId64 "\"", work, node->tid);
    g_string_append_printf(out, "%s];\n", node->critical ? CRITICAL : "");
    if (after && after->before != node->id)
        append_edge(out, cluster, after, node);
    if (before)
        append_edge(out, cluster, node, before);
}

static void append_region(GString *out, int cluster, const struct region_row *region)
{
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autofree char *site = label_text(region_name(region));
    g_autofree char *span = format_time(region->dag_span_ns);
    g_autofree char *reason = label_text(region->span_unknown ?: "");

    g_string_append_printf(
        out, " subgraph cluster_%d {\n  label=\"The first region at %s\\n%s%s%s\";\n", cluster,
        site, region->span_unknown ? "No critical path: " : "The critical path, in red, takes ",
        region->span_unknown ? reason : span,
        region->dag_is_cut ? "\\nToo large to draw whole: only its start is shown" : "");
    FOR_EACH_ROW(node_row, node, region->dag)
        if (node->id >= 0)
            g_hash_table_insert(nodes, &node->id, node);
    FOR_EACH_ROW(node_row, node, region->dag)
        if (node->id >= 0)
            append_node(out, cluster, node, nodes);
    g_string_append(out, " }\n");
}

static void append_function(GString *out, const struct graph_function *function, int64_t longest_ns)
{
    g_autofree char *name = label_text(function->name);
    g_autofree char *total = at_least(format_time(function->total_ns), function->throttled);
    g_autofree char *self = format_time(function->self_ns);
    g_autofree char *calls = format_count_of(function->calls, "call", "calls");

    g_string_append_printf(out,
                           " f%u [label=\"%s%s\\n%s, self %s\\n%s\" style=\"rounded,filled\" "
                           "fillcolor=\"0.08 %.2f 1\"];\n",
                           function->number, name, function->throttled ? THROTTLED_MARK : "", total,
                           self, calls, 0.6 * share_of(function->total_ns, longest_ns));
}

/* Returns how many there are besides those drawn. */
static guint append_callers(GString *out, const struct graph_function *function, GHashTable *drawn)
{
    guint callers = 0;

    FOR_EACH_ROW(call_edge, edge, function->callers) {
        if (!g_hash_table_contains(drawn, edge->caller) || ++callers > MAX_CALLERS)
            continue;

        g_autofree char *calls = at_least(format_count(edge->calls), function->throttled);

        g_string_append_printf(out, " f%u -> f%u [label=\" %s\"];\n", edge->caller->number,
                               function->number, calls);
    }
    return callers - MIN(callers, MAX_CALLERS);
}

/* Graphviz takes minutes over a large graph, and no one could read the result. */
static void append_call_graph(GString *out, const struct profile *profile)
{
    g_autoptr(GPtrArray) functions = call_graph_new(profile->threads);
    g_autoptr(GHashTable) drawn = g_hash_table_new(NULL, NULL);
    const struct graph_function *const *by_time = (void *)functions->pdata;
    guint count = MIN(functions->len, MAX_FUNCTIONS), edges_left_out = 0;

    for (guint i = 0; i < count; i++) {
        g_hash_table_add(drawn, functions->pdata[i]);
        append_function(out, by_time[i], by_time[0]->total_ns);
    }
    for (guint i = 0; i < count; i++)
        edges_left_out += append_callers(out, by_time[i], drawn);
    g_string_append_printf(out, " rankdir=LR; label=\"Calls: %u of %u functions, by total time",
                           count, functions->len);
    if (edges_left_out)
        g_string_append_printf(out, "; %u minor edges are not drawn", edges_left_out);
    g_string_append(out, "\";\n");
}

static void append_losses(GString *out, const struct profile *profile)
{
    g_auto(GStrv) losses = view_notes(profile, NOTE_LOSSES);
    g_autofree char *lines = g_strjoinv("\\n", losses);

    if (*losses)
        g_string_append_printf(out, " lost [shape=note style=solid color=red label=\"%s\"];\n",
                               lines);
}

static bool render_dot(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                       GString *out, GError **error G_GNUC_UNUSED)
{
    int clusters = 0;

    g_string_append(
        out, "digraph bpfprof {\n fontname=sans; labelloc=t; nslimit=2; mclimit=0.2;\n"
             " node [shape=box style=rounded fontname=sans fontsize=10 height=0.25 width=0.5];\n"
             " edge [arrowsize=0.5 fontname=sans fontsize=10];\n");
    FOR_EACH_ROW(scheduler_row, scheduler, profile->schedulers)
        FOR_EACH_ROW(region_row, region, scheduler->regions)
            if (region->dag->len)
                append_region(out, ++clusters, region);
    if (!clusters)
        append_call_graph(out, profile);
    append_losses(out, profile);
    g_string_append(out, "}\n");
    return true;
}

const struct format dot_format = {".dot", false, render_dot};
