/* The page's first screen: where the time went, and what to do. */
#include "report/gpu_tables.h"
#include "report/html.h"
#include "report/units.h"
#include "report/view.h"

#define LEADERS 6
#define DEVICES 2
#define OPEN_FINDINGS 4

struct part {
    const char *name; /* null ends the parts */
    int64_t ns;
};

static int64_t sum_of_parts(const struct part *parts)
{
    int64_t ns = 0;

    for (; parts->name; parts++)
        ns = add_figures(ns, MAX(parts->ns, 0));
    return ns;
}

static void append_bar(GString *out, const char *title, bool is_lower_bound,
                       const struct part *parts)
{
    const int64_t all_ns = sum_of_parts(parts);
    g_autofree char *all = at_least(format_time(all_ns), is_lower_bound);
    g_autoptr(GString) legend = g_string_new(NULL);

    if (all_ns <= 0)
        return;
    append_markup(out, "<div class=\"split\"><h3>%s <small>%s</small></h3><div class=\"bar\">",
                  title, all);
    for (int i = 0; parts[i].name; i++) {
        g_autofree char *time = format_time(parts[i].ns);
        g_autofree char *share = format_percent(parts[i].ns, all_ns);

        if (parts[i].ns <= 0)
            continue;
        append_markup(out, "<i class=\"c%d\" style=\"width:%s\"></i>", i, share);
        append_markup(legend, "<li><i class=\"c%d\"></i>%s <b>%s</b> %s</li>", i, parts[i].name,
                      time, share);
    }
    g_string_append_printf(out, "</div><ul class=\"legend\">%s</ul></div>\n", legend->str);
}

#define BAR(out, title, is_lower_bound, ...)                                                       \
    append_bar(out, title, is_lower_bound, (const struct part[]){__VA_ARGS__, {0}})

static void append_call_bars(GString *out, const struct profile *profile)
{
    int64_t gpu_ns = 0, self_ns = 0, wait_ns = 0;
    bool gpu_throttled = false, named_throttled = false, knows_waits = true;

    FOR_EACH_ROW(function_row, row, profile->functions) {
        *(row->api ? &gpu_throttled : &named_throttled) |= row->throttled;
        if (row->api) {
            gpu_ns = add_figures(gpu_ns, MAX(own_time(&row->time), 0));
            continue;
        }
        self_ns = add_figures(self_ns, MAX(row->time.self_ns, 0));
        wait_ns = add_figures(wait_ns, MAX(row->time.wait_ns, 0));
        knows_waits &= row->time.wait_ns >= 0;
    }

    struct part gpu_parts[] = {
        {"launches", SUM_OF_MEASURED(profile->kernels, kernel_row, host_ns)},
        {"transfers", SUM_OF_MEASURED(profile->transfers, transfer_row, host_ns)},
        {"waits", SUM_OF_MEASURED(profile->waits, wait_row, total_ns)},
        {"allocation", profile->allocation_ns},
        {"the rest", 0},
        {0},
    };

    gpu_parts[4].ns = gpu_ns - MAX(sum_of_parts(gpu_parts), 0);
    append_bar(out, "In GPU calls", gpu_throttled, gpu_parts);
    BAR(out, "In named functions", named_throttled, {knows_waits ? "on a CPU" : "self", self_ns},
        {"waiting", wait_ns});
}

static void append_device_bars(GString *out, const struct profile *profile)
{
    bool is_partial = false;

    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        is_partial |= whole_kernel_time(row) < 0;
    FOR_EACH_ROW(transfer_row, row, profile->transfers)
        is_partial |= whole_transfer_time(row) < 0;
    BAR(out, "On the device", is_partial,
        {"kernels", SUM_OF_MEASURED(profile->kernels, kernel_row, device_ns)},
        {"transfers", SUM_OF_MEASURED(profile->transfers, transfer_row, device_ns)});
    for (guint i = 0; i < MIN(profile->devices->len, DEVICES); i++) {
        const struct device_row *row = profile->devices->pdata[i];
        g_autofree char *name = device_name(row);

        if (row->busy_ns >= 0 && row->idle_ns >= 0)
            BAR(out, name, false, {"busy", row->busy_ns}, {"", 0}, {"", 0}, {"", 0},
                {"idle", row->idle_ns});
    }
}

static void append_card(GString *out, const char *class, const char *title, const GString *content)
{
    if (content->len)
        g_string_append_printf(out, "<div class=\"card %s\"><h2>%s</h2>\n%s</div>\n", class, title,
                               content->str);
}

static void append_breakdown(GString *out, const struct profile *profile)
{
    g_autoptr(GString) bars = g_string_new(NULL);
    const GPtrArray *times = profile->thread_times;

    BAR(bars, "All threads", false, {"on a CPU", SUM_OF_MEASURED(times, thread_time_row, cpu_ns)},
        {"waiting for one", SUM_OF_MEASURED(times, thread_time_row, runnable_ns)}, {"", 0}, {"", 0},
        {"blocked", SUM_OF_MEASURED(times, thread_time_row, blocked_ns)});
    append_call_bars(bars, profile);
    append_device_bars(bars, profile);
    FOR_EACH_ROW(scheduler_row, row, profile->schedulers) {
        g_autofree char *name = printable(row->runtime);

        if (row->work_ns >= 0 && row->steal_ns >= 0)
            BAR(bars, name, false, {"work", row->work_ns}, {"looking for work", row->steal_ns});
    }
    append_card(out, "breakdown", "Where the time went", bars);
}

/* Takes the two figures. */
static void append_leader(GString *out, const char *raw_name, double share, char *count, char *time)
{
    g_autofree char *name = printable(raw_name);

    append_markup(out,
                  "<p class=\"leader\" style=\"--share:%.1f%%\"><code "
                  "title=\"%s\">%s</code><span>%s</span><b>%s</b></p>\n",
                  100 * share, name, name, count, time);
    g_free(count);
    g_free(time);
}

static void append_leaders(GString *out, const struct profile *profile)
{
    g_autoptr(GString) kernels = g_string_new(NULL);
    g_autoptr(GString) calls = g_string_new(NULL);
    const int64_t device_ns = SUM_OF_MEASURED(profile->kernels, kernel_row, device_ns);
    const int64_t call_ns = own_time_of_all(profile->functions);

    for (guint i = 0; i < MIN(profile->kernels->len, LEADERS); i++) {
        const struct kernel_row *row = profile->kernels->pdata[i];

        append_leader(kernels, row->name, share_of(row->device_ns, device_ns),
                      format_count_of(row->launches, "launch", "launches"),
                      at_least(format_time(row->device_ns), whole_kernel_time(row) < 0));
    }
    for (guint i = 0; i < MIN(profile->functions->len, LEADERS); i++) {
        const struct function_row *row = profile->functions->pdata[i];
        g_autofree char *count = at_least(format_count(row->calls), row->throttled);

        append_leader(calls, row->name, share_of(own_time(&row->time), call_ns),
                      g_strconcat(count, row->calls == 1 ? " call" : " calls", NULL),
                      at_least(format_time(own_time(&row->time)), row->throttled));
    }
    append_card(out, "", "Top kernels <small>time on the device</small>", kernels);
    append_card(out, "", "Top calls <small>self and wait</small>", calls);
}

static void append_advice(GString *out, const struct profile *profile)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) findings = view_notes(profile, NOTE_FINDINGS);
    g_auto(GStrv) limits = view_notes(profile, NOTE_LIMITS);
    guint shown = 0;

    /* Warnings first. */
    for (int is_info = 0; is_info <= 1; is_info++) {
        for (guint i = 0; findings[i]; i++) {
            if (g_str_equal(((struct finding *)profile->findings->pdata[i])->severity, "info") !=
                is_info)
                continue;
            if (shown++ == OPEN_FINDINGS)
                append_markup(text, "<details><summary>%u more</summary>",
                              profile->findings->len - OPEN_FINDINGS);
            append_markup(text, "<p class=\"note %s\">%s</p>\n", is_info ? "info" : "warning",
                          findings[i]);
        }
    }
    g_string_append(text, shown > OPEN_FINDINGS ? "</details>\n"
                          : shown               ? ""
                                  : "<p class=\"muted\">No rule found anything to mend.</p>\n");
    for (char **limit = limits; *limit; limit++)
        append_markup(text, "<p class=\"note\">%s</p>\n", *limit);
    append_card(out, "advice", "Findings", text);
}

void html_append_overview(GString *out, const struct profile *profile)
{
    g_auto(GStrv) losses = view_notes(profile, NOTE_LOSSES);

    for (char **loss = losses; *loss; loss++)
        append_markup(out, "<p class=\"note loss\">%s</p>\n", *loss);
    g_string_append(out, "<div class=\"cards\">\n");
    append_breakdown(out, profile);
    append_advice(out, profile);
    append_leaders(out, profile);
    g_string_append(out, "</div>\n");
}
