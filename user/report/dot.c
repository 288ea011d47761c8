/* The task DAG, for Graphviz. */
#include <inttypes.h>

#include "report/format.h"
#include "report/scheduler_tables.h"
#include "report/units.h"

#define CRITICAL " color=red penwidth=2.5"
#define MAX_LABEL_LENGTH 100

/* For the inside of a quoted label, where Graphviz also reads HTML's entities. */
static char *label_text(const char *name)
{
    g_autofree char *whole = printable(name);
    g_autofree char *start =
        g_utf8_substring(whole, 0, MIN(g_utf8_strlen(whole, -1), MAX_LABEL_LENGTH));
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
    int64_t undrawn_ns = is_longest ? to->start_ns - from->start_ns - from->work_ns : 0;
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
    FOR_EACH_ROW (node_row, node, region->dag)
        if (node->id >= 0)
            g_hash_table_insert(nodes, &node->id, node);
    FOR_EACH_ROW (node_row, node, region->dag)
        if (node->id >= 0)
            append_node(out, cluster, node, nodes);
    g_string_append(out, " }\n");
}

static bool render_dot(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                       GString *out, GError **error G_GNUC_UNUSED)
{
    int clusters = 0;

    g_string_append(
        out, "digraph bpfprof {\n fontname=sans; labelloc=t; nslimit=2; mclimit=0.2;\n"
             " node [shape=box style=rounded fontname=sans fontsize=10 height=0.25 width=0.5];\n"
             " edge [arrowsize=0.5 fontname=sans fontsize=10];\n");
    FOR_EACH_ROW (scheduler_row, scheduler, profile->schedulers)
        FOR_EACH_ROW (region_row, region, scheduler->regions)
            if (region->dag->len)
                append_region(out, ++clusters, region);
    if (!clusters)
        g_string_append(out, " label=\"No parallel region was traced. That takes --tasks.\";\n");
    g_string_append(out, "}\n");
    return true;
}

const struct format dot_format = {".dot", false, render_dot};
