#include "events/device_use.h"

static void add_up(struct device_figures *figures, const struct stretch *stretches, guint count)
{
    for (guint i = 0; i < count; i++) {
        const struct stretch *stretch = &stretches[i];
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
    struct stretch *all = use->stretches, joined = {start_ns, end_ns};
    guint end = use->count;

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
    if (first + 1 != end && end < use->count)
        memmove(all + first + 1, all + end, (use->count - end) * sizeof(*all));
    all[first] = joined;
    use->count += first + 1 - end;
    if (use->count == MOST_OPEN_STRETCHES) {
        use->count /= 2;
        add_up(&use->settled, all, use->count);
        memcpy(all, all + use->count, use->count * sizeof(*all));
    }
}

struct device_figures device_use_so_far(const struct device_use *use)
{
    struct device_figures figures = use->settled;

    add_up(&figures, use->stretches, use->count);
    return figures;
}
