#include "report/process_tables.h"

#include <inttypes.h>

#include "profile/processes.h"
#include "report/units.h"

static char *process_label(const struct process_row *process)
{
    g_autofree char *program = printable(process->program ?: "process");

    if (process->rank >= 0)
        return g_strdup_printf("rank %" PRId64, process->rank);
    return process->pid < 0 ? g_strdup(program)
                            : g_strdup_printf("%s[%" PRId64 "]", program, process->pid);
}

char *thread_label(const struct profile *profile, const struct thread_row *thread)
{
    const struct process_row *process = process_numbered(profile, thread->process);
    g_autofree char *owner = process ? process_label(process) : NULL;
    g_autofree char *name = printable(thread->name);
    g_autofree char *tid = format_id(thread->tid);

    return g_strconcat(owner ?: "", owner ? ": " : "", name, " ", tid, NULL);
}

struct table *view_processes(const struct profile *profile)
{
    static const struct column columns[] = {
        {"process", .is_text = true},
        {"number", .only_if_wide = true},
        {"host", .is_text = true, .only_if_wide = true},
        {"pid", .only_if_wide = true},
        {.title = "wall"},
        {.title = "CPU"},
        {.title = "calls"},
        {.title = "in calls"},
        {"GPU waits", .only_if_wide = true},
        {.title = "launches"},
        {.title = "on device"},
        {"steals", .only_if_wide = true},
        {0},
    };
    struct table *table = table_new("Processes", "+ at least", columns);
    int64_t most_ns = 0, number = 0;

    FOR_EACH_ROW(process_row, row, profile->processes)
        most_ns = MAX(most_ns, row->call_ns);
    FOR_EACH_ROW(process_row, row, profile->processes)
        ADD_ROW(table, share_of(row->call_ns, most_ns), process_label(row), format_id(++number),
                printable(row->host ?: "-"), format_id(row->pid), format_time(row->duration_ns),
                format_time(row->cpu_ns), at_least(format_count(row->calls), row->throttled),
                at_least(format_time(row->call_ns), row->throttled), format_time(row->wait_ns),
                format_count(row->launches), format_time(row->device_ns),
                format_count(row->steals));
    return table;
}

struct table *view_imbalance(const struct profile *profile)
{
    static const struct column columns[] = {
        {"name", .is_text = true},
        {"time", .is_text = true, .only_if_wide = true},
        {.title = "min"},
        {.title = "mean"},
        {.title = "max"},
        {.title = "max/mean"},
        {"most in", .is_text = true},
        {0},
    };
    struct table *table = table_new(
        "Imbalance", "time in each process; the widest gap from mean to max first", columns);
    g_autoptr(GPtrArray) spreads = spreads_of(profile);

    FOR_EACH_ROW(spread, row, spreads)
        ADD_ROW(table, share_of(row->max_ns - row->mean_ns, row->max_ns), printable(row->name),
                g_strdup(row->is_kernel ? "on device" : "total"),
                at_least(format_time(row->min_ns), row->is_lower_bound),
                at_least(format_time(row->mean_ns), row->is_lower_bound),
                at_least(format_time(row->max_ns), row->is_lower_bound),
                row->is_lower_bound || row->mean_ns <= 0
                    ? g_strdup("-")
                    : g_strdup_printf("%.2f", share_of(row->max_ns, row->mean_ns)),
                row->is_lower_bound ? g_strdup("-") : process_label(row->most));
    return table;
}

static void describe_extremes(const GPtrArray *processes, size_t offset, const char *what,
                              GStrvBuilder *sentences)
{
    const struct process_row *least = processes->pdata[0], *most = least;
    int64_t mean_ns = mean_of(sum_of_rows(processes, offset), processes->len);

#define TIME_OF(process) G_STRUCT_MEMBER(int64_t, process, offset)
    FOR_EACH_ROW(process_row, row, processes) {
        least = TIME_OF(row) < TIME_OF(least) ? row : least;
        most = TIME_OF(row) > TIME_OF(most) ? row : most;
    }

    g_autofree char *least_time = format_time(TIME_OF(least)),
                    *most_time = format_time(TIME_OF(most));
    g_autofree char *least_name = process_label(least), *most_name = process_label(most);

    if (mean_ns > 0 && most != least)
        add_sentence(sentences, "%s goes from %s in %s to %s in %s, which is %.2f times the mean.",
                     what, least_time, least_name, most_time, most_name,
                     share_of(TIME_OF(most), mean_ns));
}

void describe_processes(const struct profile *profile, GStrvBuilder *sentences)
{
    if (profile->processes->len < 2)
        return;
    describe_extremes(profile->processes, offsetof(struct process_row, cpu_ns), "CPU time",
                      sentences);
    describe_extremes(profile->processes, offsetof(struct process_row, device_ns), "Kernel time",
                      sentences);
}
