/* The call graph of all threads, in Callgrind's format. The one event is wall time. */
#include <inttypes.h>

#include "profile/call_graph.h"
#include "report/format.h"
#include "report/units.h"
#include "report/view.h"

/* A name is spelled out once, and is its number from then on. */
static void append_name(GString *out, const char *key, const struct graph_function *function,
                        GHashTable *named)
{
    g_string_append_printf(out, "%s=(%u)", key, function->number);
    if (g_hash_table_add(named, (void *)function)) {
        g_autofree char *name = g_strstrip(printable(function->name));

        g_string_append_printf(out, " %s%s", *name ? name : "?",
                               function->throttled ? THROTTLED_MARK : "");
    }
    g_string_append_c(out, '\n');
}

static bool render_callgrind(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                             GString *out, GError **error G_GNUC_UNUSED)
{
    g_autoptr(GPtrArray) functions = call_graph_new(profile->threads);
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL);
    g_autofree char *title = view_title(profile);
    g_auto(GStrv) losses = view_notes(profile, NOTE_LOSSES);
    int64_t all_ns = 0;

    g_string_append_printf(out, "# callgrind format\nversion: 1\ncreator: bpfprof\ncmd: %s\n",
                           title);
    for (char **loss = losses; *loss; loss++)
        g_string_append_printf(out, "desc: %s\n", *loss);
    g_string_append(
        out, "positions: line\nevent: ns : Wall time in nanoseconds\nevents: ns\n\nfl=(1) ???\n");
    FOR_EACH_ROW(graph_function, function, functions) {
        int64_t own_ns = MAX(add_figures(function->self_ns, MAX(function->wait_ns, 0)), 0);

        append_name(out, "fn", function, named);
        g_string_append_printf(out, "0 %" PRId64 "\n", own_ns);
        all_ns = add_figures(all_ns, own_ns);
        FOR_EACH_ROW(call_edge, edge, function->callees) {
            /* Its readers would take the time of no calls for the caller's own. */
            if (edge->calls <= 0)
                continue;
            append_name(out, "cfn", edge->callee, named);
            g_string_append_printf(out, "calls=%" PRId64 " 0\n0 %" PRId64 "\n", edge->calls,
                                   MAX(edge->total_ns, 0));
        }
        g_string_append_c(out, '\n');
    }
    g_string_append_printf(out, "totals: %" PRId64 "\n", MAX(all_ns, 0));
    return true;
}

const struct format callgrind_format = {".callgrind", false, render_callgrind};
