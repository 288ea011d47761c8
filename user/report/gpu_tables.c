#include "report/gpu_tables.h"

#include "report/units.h"

#define BRIEF_LONGEST 3

static char *text_cell(const char *text)
{
    return printable(text ?: "-");
}

/* A plus sign marks the counts that cover only what was seen. */
static char *count_seen(int64_t count, bool whole)
{
    return at_least(format_count(count), !whole);
}

static char *process_suffix(int64_t process)
{
    return process > 0 ? g_strdup_printf(" in process %" G_GINT64_FORMAT, process) : g_strdup("");
}

static char *context_name(const struct context_row *row)
{
    g_autofree char *id = row->id < 0 ? g_strdup("unknown") : format_id(row->id);
    g_autofree char *process = process_suffix(row->process);
    g_autofree char *name = g_strconcat(
        row->api, g_str_equal(row->api, "hip") ? " device " : " context ", id, process, NULL);

    return printable(name);
}

char *device_name(const struct device_row *row)
{
    g_autofree char *process = process_suffix(row->process);
    g_autofree char *name = g_strconcat(row->api, " ", row->device ?: "device", process, NULL);

    return printable(name);
}

struct table *view_devices(const GPtrArray *devices)
{
    static const struct column columns[] = {
        {"device", .is_text = true},
        {.title = "busy"},
        {.title = "share"},
        {.title = "idle"},
        {.title = "gaps"},
        {.title = "longest"},
        {0},
    };
    struct table *table = table_new("Devices", "from the first timed command to the last", columns);

    FOR_EACH_ROW(device_row, row, devices) {
        int64_t all = add_figures(row->busy_ns, row->idle_ns);

        ADD_ROW(table, share_of(row->busy_ns, all), device_name(row), format_time(row->busy_ns),
                format_percent(row->busy_ns, all), format_time(row->idle_ns),
                format_count(row->idle_gaps), format_time(row->longest_idle_ns));
    }
    return table;
}

struct table *view_start_delays(const GPtrArray *kernels)
{
    static const struct column columns[] = {
        {"name", .is_text = true}, {"device", .is_text = true, .only_if_wide = true},
        {.title = "timed"},        {.title = "mean"},
        {.title = "max"},          {0},
    };
    struct table *table = table_new("Start delays", "from a launch to the kernel's start", columns);

    table->brief_rows = BRIEF_LONGEST;
    FOR_EACH_ROW(kernel_row, row, kernels)
        if (row->start_delay_ns >= 0 && row->timed_launches > 0)
            ADD_ROW(table, 0, printable(row->name), text_cell(row->device),
                    at_least(format_count(row->timed_launches), row->throttled),
                    format_time(row->start_delay_ns / row->timed_launches),
                    format_time(row->max_start_delay_ns));
    return table;
}

struct table *view_contexts(const GPtrArray *contexts)
{
    static const struct column columns[] = {
        {"context", .is_text = true},
        {.title = "queues"},
        {.title = "buffers"},
        {.title = "images"},
        {.title = "launches"},
        {.title = "transfers"},
        {"allocated", .only_if_wide = true},
        {"live", .only_if_wide = true},
        {.title = "peak"},
        {0},
    };
    struct table *table =
        table_new("Contexts", "+: only those seen in use; bytes are of new allocations", columns);
    int64_t launches = 0, transfers = 0;
    bool whole = true;

    for (guint i = 0; i < contexts->len; i++) {
        const struct context_row *row = contexts->pdata[i];
        int64_t its_launches = SUM(row->kernels, kernel_row, launches);
        int64_t its_transfers = SUM(row->transfers, transfer_row, count);

        ADD_ROW(table, 0, context_name(row), count_seen(row->queues, row->whole_life),
                count_seen(row->buffers, row->whole_life), count_seen(row->images, row->whole_life),
                format_count(its_launches), format_count(its_transfers),
                format_bytes(row->allocated_bytes), format_bytes(row->live_bytes),
                format_bytes(row->peak_bytes));
        launches = add_figures(launches, its_launches);
        transfers = add_figures(transfers, its_transfers);
        whole &= row->whole_life;
    }
    /* Peaks that came at different times don't add up. */
    if (contexts->len > 1)
        ADD_ROW(table, 0, g_strdup("total"), count_seen(SUM(contexts, context_row, queues), whole),
                count_seen(SUM(contexts, context_row, buffers), whole),
                count_seen(SUM(contexts, context_row, images), whole), format_count(launches),
                format_count(transfers), format_bytes(SUM(contexts, context_row, allocated_bytes)),
                format_bytes(SUM(contexts, context_row, live_bytes)), text_cell(NULL));
    return table;
}

struct table *view_work_by_context(const GPtrArray *contexts)
{
    static const struct column columns[] = {
        {"name", .is_text = true},   {"context", .is_text = true},
        {"device", .is_text = true}, {.title = "count"},
        {.title = "bytes"},          {.title = "host"},
        {.title = "on device"},      {0},
    };
    struct table *table = table_new("Work by context", "kernels, then transfers", columns);

    table->brief_rows = 0;
    for (guint c = 0; contexts->len > 1 && c < contexts->len; c++) {
        const struct context_row *context = contexts->pdata[c];

        for (guint i = 0; i < context->kernels->len; i++) {
            const struct kernel_row *row = context->kernels->pdata[i];

            ADD_ROW(table, 0, printable(row->name), context_name(context), text_cell(row->device),
                    format_count(row->launches), text_cell(NULL), format_time(row->host_ns),
                    at_least(format_time(row->device_ns), row->throttled));
        }
        for (guint i = 0; i < context->transfers->len; i++) {
            const struct transfer_row *row = context->transfers->pdata[i];

            ADD_ROW(table, 0, printable(row->kind), context_name(context), text_cell(NULL),
                    format_count(row->count), format_bytes(row->bytes), format_time(row->host_ns),
                    at_least(format_time(row->device_ns), row->throttled));
        }
    }
    return table;
}

static char *format_rate(int64_t bytes, int64_t ns)
{
    double per_second = bytes < 0 || ns <= 0 ? -1 : (double)bytes * 1e9 / (double)ns;

    if (per_second < 0 || per_second >= 0x1p62)
        return text_cell(NULL);

    g_autofree char *size = format_bytes((int64_t)per_second);

    return g_strconcat(size, "/s", NULL);
}

static struct table *view_longest(const GPtrArray *commands, const char *title,
                                  const struct column *columns, bool transfers)
{
    struct table *table = table_new(title, "single commands", columns);
    int64_t all = SUM_OF_MEASURED(commands, command_row, duration_ns);

    table->brief_rows = BRIEF_LONGEST;
    for (guint i = 0; i < commands->len; i++) {
        const struct command_row *row = commands->pdata[i];

        ADD_ROW(table, share_of(row->duration_ns, all), printable(row->name),
                format_time(row->duration_ns),
                transfers ? format_bytes(row->bytes) : text_cell(row->grid),
                transfers ? format_rate(row->bytes, row->duration_ns) : text_cell(row->block),
                format_id(row->tid), format_count(row->call_index), text_cell(row->queue),
                format_id(row->context), text_cell(row->device), text_cell(row->time_source));
    }
    return table;
}

struct table *view_longest_kernels(const GPtrArray *commands)
{
    static const struct column columns[] = {
        {"name", .is_text = true},
        {.title = "time"},
        {"grid", .is_text = true},
        {"block", .is_text = true},
        {.title = "tid"},
        {"call", .only_if_wide = true},
        {"queue", .is_text = true, .only_if_wide = true},
        {"context", .only_if_wide = true},
        {"device", .is_text = true, .only_if_wide = true},
        {"source", .is_text = true, .only_if_wide = true},
        {0},
    };

    return view_longest(commands, "Longest kernels", columns, false);
}

struct table *view_longest_transfers(const GPtrArray *commands)
{
    static const struct column columns[] = {
        {"kind", .is_text = true},
        {.title = "time"},
        {.title = "bytes"},
        {.title = "rate"},
        {.title = "tid"},
        {"call", .only_if_wide = true},
        {"queue", .is_text = true, .only_if_wide = true},
        {"context", .only_if_wide = true},
        {"device", .is_text = true, .only_if_wide = true},
        {"source", .is_text = true},
        {0},
    };

    return view_longest(commands, "Longest transfers", columns, true);
}

struct table *view_shapes(const GPtrArray *commands)
{
    static const struct column columns[] = {
        {"name", .is_text = true},   {.title = "launches"},
        {"grid", .is_text = true},   {"block", .is_text = true},
        {.title = "shared"},         {"queue", .is_text = true},
        {"device", .is_text = true}, {0},
    };
    struct table *table =
        table_new("Launch shapes", "HIP's grid is in blocks, OpenCL's in work-items", columns);
    int64_t all = SUM_OF_MEASURED(commands, command_row, launches);

    table->brief_rows = 0;
    for (guint i = 0; i < commands->len; i++) {
        const struct command_row *row = commands->pdata[i];

        ADD_ROW(table, share_of(row->launches, all), printable(row->name),
                format_count(row->launches), text_cell(row->grid), text_cell(row->block),
                format_bytes(row->shared_bytes), text_cell(row->queue), text_cell(row->device));
    }
    return table;
}

struct table *view_waits(const GPtrArray *waits)
{
    static const struct column columns[] = {{"for", .is_text = true},
                                            {"API", .is_text = true},
                                            {.title = "count"},
                                            {.title = "total"},
                                            {0}};
    struct table *table = table_new("Waits", "besides blocking transfers", columns);
    int64_t all = SUM_OF_MEASURED(waits, wait_row, total_ns);

    /* The terminal's table of calls already shows them. */
    table->brief_rows = 0;
    for (guint i = 0; i < waits->len; i++) {
        const struct wait_row *row = waits->pdata[i];

        ADD_ROW(table, share_of(row->total_ns, all), printable(row->kind), printable(row->api),
                format_count(row->count), format_time(row->total_ns));
    }
    return table;
}

struct table *view_ranges(const GPtrArray *ranges)
{
    static const struct column columns[] = {
        {"name", .is_text = true}, {"kind", .is_text = true}, {.title = "count"},
        {.title = "total"},        {.title = "launches"},     {0},
    };
    struct table *table = table_new("Ranges", "ROCTx; each includes those inside it", columns);

    table->is_ordered = true;
    for (guint i = 0; i < ranges->len; i++) {
        const struct range_row *row = ranges->pdata[i];
        ADD_ROW(table, 0, indented(row->name, row->depth), printable(row->kind),
                format_count(row->count), format_time(row->total_ns), format_count(row->launches));
    }
    return table;
}

struct table *view_timers(const GPtrArray *timers)
{
    static const struct column columns[] = {
        {"asked at", .is_text = true}, {.title = "count"}, {.title = "on device"}, {0}};
    struct table *table = table_new("GPU timers", "the program's own hipEventElapsedTime", columns);
    int64_t all = SUM_OF_MEASURED(timers, timer_row, device_ns);

    for (guint i = 0; i < timers->len; i++) {
        const struct timer_row *row = timers->pdata[i];

        ADD_ROW(table, share_of(row->device_ns, all), printable(row->name),
                format_count(row->count), format_time(row->device_ns));
    }
    return table;
}

struct table *view_stacks(const GPtrArray *stacks)
{
    static const struct column columns[] = {
        {"callers", .is_text = true, .cut_at_end = true},
        {"call", .is_text = true},
        {.title = "count"},
        {.title = "frames"},
        {0},
    };
    struct table *table = table_new("Callers", "innermost first", columns);
    int64_t all = SUM_OF_MEASURED(stacks, stack_row, count);

    for (guint i = 0; i < stacks->len; i++) {
        const struct stack_row *row = stacks->pdata[i];
        g_autoptr(GString) callers = g_string_new(NULL);

        for (guint f = 0; f < row->frames->len; f++)
            g_string_append_printf(callers, "%s%s", f ? " < " : "",
                                   ((struct frame_row *)row->frames->pdata[f])->name);
        ADD_ROW(table, share_of(row->count, all), printable(callers->str), printable(row->function),
                format_count(row->count), count_seen(row->frames->len, !row->truncated));
    }
    return table;
}
