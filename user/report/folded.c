/* Folded stacks: a line for each call path, under its thread, with its own time in nanoseconds. */
#include <inttypes.h>

#include "fail.h"
#include "profile/call_graph.h"
#include "report/format.h"
#include "report/process_tables.h"
#include "report/units.h"

/* Each line repeats its callers, so a deep tree's size is squared. */
#define MAX_OUTPUT_MIB 512

static void append_frame(GString *path, GArray *ends, const char *name, const char *mark)
{
    g_autofree char *text = g_strdelimit(printable(name), ";", ':');

    g_string_append_printf(path, "%s%s%s", ends->len ? ";" : "", text, mark);
    g_array_append_val(ends, path->len);
}

static bool append_thread(GString *out, const char *name, const char *mark, const GPtrArray *tree,
                          GError **error)
{
    g_autoptr(GString) path = g_string_new(NULL);
    g_autoptr(GArray) ends = g_array_new(false, false, sizeof(gsize));

    append_frame(path, ends, name, mark);
    FOR_EACH_ROW(call_row, call, tree) {
        g_array_set_size(ends, depth_after(ends->len - 1, call->depth));
        g_string_truncate(path, g_array_index(ends, gsize, ends->len - 1));
        append_frame(path, ends, call->name, call->throttled ? THROTTLED_MARK : "");
        if (own_time(&call->time) <= 0)
            continue;
        g_string_append_len(out, path->str, (gssize)path->len);
        g_string_append_printf(out, " %" PRId64 "\n", own_time(&call->time));
        if (out->len > MAX_OUTPUT_MIB << 20)
            return FAIL(error, "the stacks would take over %d MiB. Use .callgrind or .html",
                        MAX_OUTPUT_MIB);
    }
    return true;
}

static bool render_folded(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                          GString *out, GError **error)
{
    FOR_EACH_ROW(thread_row, thread, profile->threads) {
        g_autoptr(GPtrArray) tree = call_tree_of(thread);
        g_autofree char *name = thread_label(profile, thread);

        if (!append_thread(out, name, profile->lost.total > 0 ? " [events lost]" : "", tree, error))
            return false;
    }
    return true;
}

const struct format folded_format = {".folded", false, render_folded};
