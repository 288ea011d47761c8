/* The columns of rocprofv3's statistics, and then each row's kind. */
#include <inttypes.h>

#include "report/format.h"
#include "report/units.h"

struct line {
    const char *name, *kind;
    int64_t calls, total_ns, mean_ns, all_ns, min_ns, max_ns, stddev_ns;
    bool throttled, is_partly_timed;
};

/* A spreadsheet runs a cell that starts like a formula, even if it is quoted. */
static void append_text(GString *out, const char *raw)
{
    g_autofree char *text = printable(raw);
    char first = text[strspn(text, " ")];

    g_string_append(out, first && strchr("=+-@", first) ? "\"'" : "\"");
    for (const char *at = text; *at; at++)
        g_string_append_len(out, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    g_string_append_c(out, '"');
}

static void append_figure(GString *out, int64_t figure)
{
    g_string_append_c(out, ',');
    if (figure >= 0)
        g_string_append_printf(out, "%" PRId64, figure);
}

static void append_line(GString *out, const struct line *line)
{
    g_autofree char *kind = g_strconcat(line->kind,
                                        line->throttled         ? THROTTLED_MARK
                                        : line->is_partly_timed ? " [partly timed]"
                                                                : "",
                                        NULL);

    append_text(out, line->name);
    append_figure(out, line->calls);
    append_figure(out, line->total_ns);
    append_figure(out, line->mean_ns);
    g_string_append_c(out, ',');
    if (line->total_ns >= 0 && line->all_ns > 0)
        g_string_append_printf(out, "%.2f", 100 * share_of(line->total_ns, line->all_ns));
    append_figure(out, line->min_ns);
    append_figure(out, line->max_ns);
    append_figure(out, line->stddev_ns);
    g_string_append_c(out, ',');
    append_text(out, kind);
    g_string_append_c(out, '\n');
}

static bool render_csv(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                       GString *out, GError **error G_GNUC_UNUSED)
{
    const int64_t in_calls = own_time_of_all(profile->functions);
    const int64_t in_kernels = SUM_OF_MEASURED(profile->kernels, kernel_row, device_ns);
    const int64_t in_transfers = SUM_OF_MEASURED(profile->transfers, transfer_row, device_ns);

    g_string_append(out,
                    "Name,Calls,TotalDurationNs,AverageNs,Percentage,MinNs,MaxNs,StdDev,Kind\n");
    FOR_EACH_ROW(kernel_row, row, profile->kernels)
        append_line(out, &(struct line){row->name, "kernel", row->launches, row->device_ns,
                                        mean_of(row->device_ns, row->timed_launches), in_kernels,
                                        row->device_min_ns, row->device_max_ns, NOT_MEASURED,
                                        row->throttled, whole_kernel_time(row) != row->device_ns});
    FOR_EACH_ROW(transfer_row, row, profile->transfers)
        append_line(out, &(struct line){row->kind, "transfer", row->count, row->device_ns,
                                        mean_of(row->device_ns, row->timed_count), in_transfers,
                                        NOT_MEASURED, NOT_MEASURED, NOT_MEASURED, row->throttled,
                                        whole_transfer_time(row) != row->device_ns});
    FOR_EACH_ROW(function_row, row, profile->functions)
        append_line(out, &(struct line){row->name, row->api ?: "function", row->calls,
                                        row->time.total_ns, row->finished.mean_ns, in_calls,
                                        row->finished.min_ns, row->finished.max_ns,
                                        row->finished.stddev_ns, row->throttled, false});
    if (profile->lost.total > 0)
        append_line(out, &(struct line){"[lost events]", "lost", profile->lost.total, NOT_MEASURED,
                                        NOT_MEASURED, NOT_MEASURED, NOT_MEASURED, NOT_MEASURED,
                                        NOT_MEASURED, false, false});
    return true;
}

const struct format csv_format = {".csv", false, render_csv};
