/* Prometheus text, for node_exporter's textfile collector. */
#include <inttypes.h>

#include "report/format.h"
#include "report/units.h"

#define MAX_ROWS 50
#define MAX_LABEL_LENGTH 120
#define MAX_LABELS 3

/* One that ends in _total is a counter, and the figure of one that has _seconds is in ns. */
struct metric {
    const char *name, *help;
    size_t offset;
    bool is_flag;
};

struct label {
    const char *name;
    size_t offset;
};

struct family {
    const char *prefix;
    struct label labels[MAX_LABELS];
    const struct metric *metrics;
};

/* clang-format off */
#define OF(member) .offset = offsetof(struct ROW, member)
#define METRICS(...) (const struct metric[]){__VA_ARGS__, {0}}
#define THROTTLED {"throttled", "1 if its probe was switched off, so that it counts no more.", \
                   OF(throttled), true}

#define ROW profile
static const struct family of_run = {"", .metrics = METRICS(
    {"profiled_seconds_total", "Wall time while counting.", OF(duration_ns)},
    {"overhead_seconds_total", "What the probes cost the target.", OF(overhead_ns)},
    {"lost_events_total", "Events that are in no figure.", OF(lost.total)})};
#undef ROW

#define ROW function_row
static const struct family of_functions = {"function_", {{"function", OF(name)}}, METRICS(
    {"calls_total", "Entries.", OF(calls)},
    {"seconds_total", "Time in it, with the calls inside.", OF(time.total_ns)},
    {"self_seconds_total", "Time on a CPU in it.", OF(time.self_ns)},
    {"wait_seconds_total", "Time off a CPU in it.", OF(time.wait_ns)},
    {"median_seconds", "The median call of the whole run.", OF(finished.p50_ns)},
    {"p99_seconds", "The 99th percentile of the whole run.", OF(finished.p99_ns)}, THROTTLED)};
#undef ROW

#define ROW kernel_row
static const struct family of_kernels = {"kernel_",
    {{"kernel", OF(name)}, {"api", OF(api)}, {"device", OF(device)}}, METRICS(
    {"launches_total", "Launches.", OF(launches)},
    {"host_seconds_total", "Time in the launching calls.", OF(host_ns)},
    {"timed_launches_total", "Launches that have a device time.", OF(timed_launches)},
    {"device_seconds_total", "Time on the device, of the timed launches.", OF(device_ns)},
    {"start_delay_seconds_total", "Time from launch to start.", OF(start_delay_ns)}, THROTTLED)};
#undef ROW

#define ROW transfer_row
static const struct family of_transfers = {"transfer_",
    {{"api", OF(api)}, {"kind", OF(kind)}}, METRICS(
    {"commands_total", "Transfers.", OF(count)},
    {"bytes_total", "Bytes moved.", OF(bytes)},
    {"host_seconds_total", "Time in the calls.", OF(host_ns)},
    {"timed_commands_total", "Transfers that have a device time.", OF(timed_count)},
    {"device_seconds_total", "Time on the device, of the timed ones.", OF(device_ns)}, THROTTLED)};
#undef ROW

#define ROW device_row
static const struct family of_devices = {"device_",
    {{"api", OF(api)}, {"device", OF(device)}}, METRICS(
    {"busy_seconds_total", "Time with a command running.", OF(busy_ns)},
    {"idle_seconds_total", "Time between commands.", OF(idle_ns)})};
#undef ROW

#define ROW scheduler_row
static const struct family of_schedulers = {"scheduler_", {{"runtime", OF(runtime)}}, METRICS(
    {"steals_total", "Attempts that got a task.", OF(steals)},
    {"failed_steals_total", "Attempts that got none.", OF(failed_steals)},
    {"steal_seconds_total", "Time looking for work.", OF(steal_ns)},
    {"tasks_total", "Tasks begun.", OF(tasks)},
    {"work_seconds_total", "Work of all regions.", OF(work_ns)},
    {"span_seconds_total", "Span of all regions.", OF(span_ns)}, THROTTLED)};
#undef ROW

#define ROW ticks
static const struct family of_ticks = {"ticks_", .metrics = METRICS(
    {"total", "Ticks that ended.", OF(lengths.count)},
    {"seconds_total", "Time in them.", OF(lengths.sum_ns)},
    {"over_budget_total", "Those over the budget.", OF(over_budget)},
    {"p99_seconds", "The 99th percentile of the whole run.", OF(lengths.p99_ns)})};
#undef ROW
/* clang-format on */

struct writer {
    GString *out;
    const char *target; /* the labels of every series */
    guint rows_left_out;
};

/* A name that is cut ends in a hash of all of it, so that two can't become one series. */
static void append_label(GString *labels, const char *name, const char *value)
{
    g_autofree char *start = printable_start(value, MAX_LABEL_LENGTH);
    g_autoptr(GString) text = g_string_new(start);

    if (!g_str_equal(start, value))
        g_string_append_printf(text, "#%08x", g_str_hash(value));
    g_string_replace(text, "\\", "\\\\", 0);
    g_string_replace(text, "\"", "\\\"", 0);
    g_string_append_printf(labels, "%s%s=\"%s\"", labels->len ? "," : "", name, text->str);
}

static char *labels_of(const struct writer *writer, const struct family *family, const void *row)
{
    GString *labels = g_string_new(writer->target);

    for (const struct label *label = family->labels;
         label < family->labels + MAX_LABELS && label->name; label++)
        append_label(labels, label->name, G_STRUCT_MEMBER(char *, row, label->offset) ?: "");
    return g_string_free(labels, false);
}

static void append_metric(GString *out, const char *prefix, const struct metric *metric,
                          const GPtrArray *rows, const GPtrArray *labels)
{
    g_autofree char *name = g_strconcat("bpfprof_", prefix, metric->name, NULL);
    const gsize start = out->len;

    for (guint i = 0; i < rows->len; i++) {
        int64_t figure = metric->is_flag ? G_STRUCT_MEMBER(bool, rows->pdata[i], metric->offset)
                                         : G_STRUCT_MEMBER(int64_t, rows->pdata[i], metric->offset);

        if (figure < 0)
            continue;
        if (out->len == start)
            g_string_append_printf(out, "# HELP %s %s\n# TYPE %s %s\n", name, metric->help, name,
                                   g_str_has_suffix(name, "_total") ? "counter" : "gauge");
        g_string_append_printf(out, "%s{%s} ", name, (const char *)labels->pdata[i]);
        if (strstr(name, "_seconds"))
            g_string_append_printf(out, "%" PRId64 ".%09d\n", figure / 1000000000,
                                   (int)(figure % 1000000000));
        else
            g_string_append_printf(out, "%" PRId64 "\n", figure);
    }
}

/* The lists come with their weightiest rows first. One repeated series would spoil a scrape. */
static void append_family(struct writer *writer, const struct family *family, void *const *all,
                          guint count)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new();
    g_autoptr(GPtrArray) labels = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < MIN(count, MAX_ROWS); i++) {
        g_autofree char *its_labels = labels_of(writer, family, all[i]);

        if (!g_ptr_array_find_with_equal_func(labels, its_labels, g_str_equal, NULL)) {
            g_ptr_array_add(labels, g_steal_pointer(&its_labels));
            g_ptr_array_add(rows, all[i]);
        }
    }
    writer->rows_left_out += count - rows->len;
    for (const struct metric *metric = family->metrics; metric->name; metric++)
        append_metric(writer->out, family->prefix, metric, rows, labels);
}

static bool render_prom(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                        GString *out, GError **error G_GNUC_UNUSED)
{
    const struct family of_limit = {
        "", .metrics =
                METRICS({"rows_left_out", "Functions, kernels and other rows that have no series.",
                         .offset = 0})};
    g_autoptr(GString) target = g_string_new(NULL);
    g_autofree char *pid = format_id(profile->pid);

    append_label(target, "program", profile->program ?: "");
    append_label(target, "pid", pid);

    struct writer writer = {out, target->str, 0};

    append_family(&writer, &of_run, (void *[]){(void *)profile}, 1);
    append_family(&writer, &of_functions, profile->functions->pdata, profile->functions->len);
    append_family(&writer, &of_kernels, profile->kernels->pdata, profile->kernels->len);
    append_family(&writer, &of_transfers, profile->transfers->pdata, profile->transfers->len);
    /* Each process saw only its own use of a device, and their shares don't add up. */
    if (profile->processes->len <= 1)
        append_family(&writer, &of_devices, profile->devices->pdata, profile->devices->len);
    append_family(&writer, &of_schedulers, profile->schedulers->pdata, profile->schedulers->len);
    append_family(&writer, &of_ticks, (void *[]){profile->ticks}, profile->ticks ? 1 : 0);
    append_family(&writer, &of_limit, (void *[]){&(int64_t){writer.rows_left_out}}, 1);
    return true;
}

const struct format prom_format = {".prom", false, render_prom};
