#include "report/view.h"

#include <inttypes.h>

#include "profile/schema.h"
#include "report/gpu_tables.h"
#include "report/process_tables.h"
#include "report/scheduler_tables.h"
#include "report/units.h"

static int64_t time_in_kernels(const GPtrArray *kernels)
{
    return SUM_OF_MEASURED(kernels, kernel_row, device_ns);
}

static struct table *view_kernels(const GPtrArray *kernels)
{
    static const struct column columns[] = {
        {"name", .is_text = true},
        {"API", .is_text = true, .only_if_wide = true},
        {"device", .is_text = true, .only_if_wide = true},
        {.title = "launches"},
        {.title = "host"},
        {.title = "timed"},
        {.title = "on device"},
        {"share", .only_if_wide = true},
        {"min", .only_if_wide = true},
        {.title = "mean"},
        {"max", .only_if_wide = true},
        {"source", .is_text = true, .only_if_wide = true},
        {0},
    };
    struct table *table = table_new(
        "Kernels", "host: time to launch; on device: time that the timed ones ran", columns);
    int64_t launches = SUM(kernels, kernel_row, launches), device_ns = time_in_kernels(kernels);

    for (guint i = 0; i < kernels->len; i++) {
        const struct kernel_row *row = kernels->pdata[i];

        ADD_ROW(table,
                device_ns ? share_of(row->device_ns, device_ns) : share_of(row->launches, launches),
                printable(row->name), printable(row->api), printable(row->device ?: "-"),
                format_count(row->launches), format_time(row->host_ns),
                format_count(row->timed_launches),
                at_least(format_time(row->device_ns), row->throttled),
                format_percent(row->device_ns, device_ns), format_time(row->device_min_ns),
                format_time(mean_of(row->device_ns, row->timed_launches)),
                format_time(row->device_max_ns), printable(row->device_time_source ?: "-"));
    }
    return table;
}

static struct table *view_transfers(const GPtrArray *transfers)
{
    static const struct column columns[] = {
        {"kind", .is_text = true},
        {"API", .is_text = true},
        {.title = "count"},
        {"blocking", .only_if_wide = true},
        {.title = "bytes"},
        {.title = "host"},
        {.title = "timed"},
        {.title = "device"},
        {0},
    };
    struct table *table = table_new("Transfers", "write is to the device", columns);
    int64_t all = SUM(transfers, transfer_row, host_ns);

    for (guint i = 0; i < transfers->len; i++) {
        const struct transfer_row *row = transfers->pdata[i];

        ADD_ROW(table, share_of(row->host_ns, all), printable(row->kind), printable(row->api),
                format_count(row->count), format_count(row->blocking_count),
                format_bytes(row->bytes), format_time(row->host_ns), format_count(row->timed_count),
                at_least(format_time(row->device_ns), row->throttled));
    }
    return table;
}

static void add_to(GPtrArray *tables, const char *section, struct table *const *more)
{
    for (; *more; more++) {
        (*more)->section = section;
        g_ptr_array_add(tables, *more);
    }
}

#define ADD_TO(tables, section, ...) add_to(tables, section, (struct table *[]){__VA_ARGS__, NULL})

static void add_details(GPtrArray *tables, const struct profile *profile)
{
    view_ticks(profile->ticks, tables);
    ADD_TO(tables, "Calls", view_ranges(profile->ranges));
    ADD_TO(tables, "Transfers", view_transfers(profile->transfers));
    ADD_TO(tables, "Calls", view_waits(profile->waits));
    ADD_TO(tables, "Kernels", view_devices(profile->devices), view_start_delays(profile->kernels),
           view_timers(profile->gpu_timers));
    ADD_TO(tables, "Schedulers", view_regions(profile), view_speedups(profile),
           view_task_lengths(profile), view_workers(profile), view_victims(profile));
    ADD_TO(tables, "Threads", view_thread_times(profile), view_stack_use(profile),
           view_depths(profile));
    ADD_TO(tables, "Calls", view_stacks(profile->stacks));
    ADD_TO(tables, "Contexts", view_contexts(profile->contexts),
           view_work_by_context(profile->contexts));
    ADD_TO(tables, "Kernels", view_longest_kernels(profile->longest_kernels));
    ADD_TO(tables, "Transfers", view_longest_transfers(profile->longest_transfers));
    ADD_TO(tables, "Kernels", view_shapes(profile->launch_shapes));
}

GPtrArray *view_tables(const struct profile *profile, const struct view_options *options)
{
    GPtrArray *tables = g_ptr_array_new_with_free_func((GDestroyNotify)table_free);
    bool is_summary = options->view == VIEW_SUMMARY;

    if (is_summary) {
        ADD_TO(tables, "Processes", view_processes(profile), view_imbalance(profile));
        ADD_TO(tables, "Kernels", view_kernels(profile->kernels));
    }
    view_calls(profile, options, tables);
    if (is_summary)
        add_details(tables, profile);
    for (guint i = tables->len; i-- > 0;) {
        struct table *table = tables->pdata[i];

        if (options->rows && table->brief_rows && table->brief_rows != G_MAXUINT)
            table->brief_rows = options->rows;
        if (!table->rows->len)
            g_ptr_array_remove_index(tables, i);
    }
    return tables;
}

char *view_title(const struct profile *profile)
{
    g_autofree char *program = printable(profile->program ?: "process");
    g_autofree char *pid = format_id(profile->pid);
    g_autofree char *duration = format_time(profile->duration_ns);

    if (profile->processes->len > 1)
        return g_strdup_printf("%s (%u processes), %s", program, profile->processes->len, duration);
    if (profile->rank >= 0)
        return g_strdup_printf("%s (rank %" PRId64 ", pid %s), %s", program, profile->rank, pid,
                               duration);
    return g_strdup_printf("%s (pid %s), %s", program, pid, duration);
}

static void describe_kernels(const GPtrArray *kernels, GStrvBuilder *sentences)
{
    int64_t device_ns = time_in_kernels(kernels);
    g_autofree char *time = format_time(device_ns);
    g_autofree char *count = format_count_of(kernels->len, "kernel", "kernels");
    g_autofree char *launches =
        format_count_of(SUM(kernels, kernel_row, launches), "launch", "launches");
    g_autofree char *timed = format_count(SUM(kernels, kernel_row, timed_launches));

    if (device_ns)
        add_sentence(sentences, "%s of %s; the %s timed took %s on the device.", launches, count,
                     timed, time);
    else
        add_sentence(sentences, "%s of %s.", launches, count);
}

static void describe_overhead(const struct profile *profile, GStrvBuilder *sentences)
{
    g_autofree char *time = format_time(profile->overhead_ns);
    g_autofree char *share = format_percent(
        profile->overhead_ns,
        MAX(SUM(profile->thread_times, thread_time_row, cpu_ns), profile->overhead_ns));

    if (profile->overhead_ns > 0)
        add_sentence(sentences, "The probes cost about %s, %s of the process's CPU time.", time,
                     share);
}

GStrv view_headlines(const struct profile *profile)
{
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();

    describe_processes(profile, sentences);
    describe_calls(profile, sentences);
    if (profile->kernels->len)
        describe_kernels(profile->kernels, sentences);
    describe_schedulers(profile, sentences);
    describe_overhead(profile, sentences);
    if (!profile->threads->len && !profile->kernels->len && !profile->transfers->len)
        add_sentence(sentences, "Nothing was counted.");
    return g_strv_builder_end(sentences);
}

static void explain_missing_device_time(const GPtrArray *kernels, GStrvBuilder *sentences)
{
    bool in_opencl = false, in_hip = false;

    FOR_EACH_ROW(kernel_row, row, kernels)
        if (row->device_ns < 0)
            *(g_str_equal(row->api, "hip") ? &in_hip : &in_opencl) = true;
    if (in_opencl)
        add_sentence(sentences, "Some kernels have no device time. --agent measures it. Without "
                                "that, it shows only on PoCL, or when the program asks "
                                "clGetEventProfilingInfo for a launch's start and end.");
    if (in_hip)
        add_sentence(sentences, "HIP kernels have no device time: the runtime takes none unless "
                                "code in the process asks for it. --agent does.");
}

static void tell_losses(const struct profile *profile, GStrvBuilder *sentences)
{
    /* The first field is the total. */
    for (const struct field *cause = lost_schema.fields + 1; cause->key; cause++) {
        int64_t count = FIELD_OF(int64_t, &profile->lost, cause);

        if (count > 0)
            add_sentence(sentences, "Lost: %" PRId64 " (%s). The figures are incomplete.", count,
                         cause->key);
    }
}

GStrv view_notes(const struct profile *profile, unsigned which)
{
    g_autoptr(GStrvBuilder) sentences = g_strv_builder_new();

    if (which & NOTE_LOSSES)
        tell_losses(profile, sentences);
    if (which & NOTE_FINDINGS)
        FOR_EACH_ROW(finding, finding, profile->findings)
            add_sentence(sentences, "%s", finding->message);
    if (which & NOTE_LIMITS) {
        explain_missing_device_time(profile->kernels, sentences);
        explain_missing_spans(profile, sentences);
        explain_calls(profile, sentences);
    }
    return g_strv_builder_end(sentences);
}
