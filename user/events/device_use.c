#include "events/device_use.h"

struct stretch {
    u64 start_ns, end_ns;
};

struct device_use *device_use_new(void)
{
    return g_memdup2(
        &(struct device_use){.stretches = g_array_new(false, false, sizeof(struct stretch))},
        sizeof(struct device_use));
}

void device_use_free(struct device_use *use)
{
    g_array_unref(use->stretches);
    g_free(use);
}

static void add_up(struct device_figures *figures, const GArray *stretches, guint count)
{
    for (guint i = 0; i < count; i++) {
        const struct stretch *stretch = &g_array_index(stretches, struct stretch, i);
        const u64 gap_ns = figures->end_ns ? stretch->start_ns - figures->end_ns : 0;

        figures->busy_ns += stretch->end_ns - stretch->start_ns;
        figures->idle_ns += gap_ns;
        figures->idle_gaps += gap_ns > 0;
        figures->longest_idle_ns = MAX(figures->longest_idle_ns, gap_ns);
        figures->end_ns = stretch->end_ns;
    }
}

void device_use_add(struct device_use *use, u64 start_ns, u64 end_ns)
{
    struct stretch *all = (struct stretch *)use->stretches->data, joined = {start_ns, end_ns};
    guint end = use->stretches->len;

    if (start_ns < use->settled.end_ns) {
        use->is_incomplete = true;
        return;
    }
    while (end && all[end - 1].start_ns > end_ns)
        end--;

    guint first = end;

    for (; first && all[first - 1].end_ns >= start_ns; first--)
        joined = (struct stretch){MIN(joined.start_ns, all[first - 1].start_ns),
                                  MAX(joined.end_ns, all[first - 1].end_ns)};
    if (end > first)
        g_array_remove_range(use->stretches, first, end - first);
    g_array_insert_val(use->stretches, first, joined);
    if (use->stretches->len == MOST_OPEN_STRETCHES) {
        add_up(&use->settled, use->stretches, MOST_OPEN_STRETCHES / 2);
        g_array_remove_range(use->stretches, 0, MOST_OPEN_STRETCHES / 2);
    }
}

struct device_figures device_use_so_far(const struct device_use *use)
{
    struct device_figures figures = use->settled;

    add_up(&figures, use->stretches, use->stretches->len);
    return figures;
}
