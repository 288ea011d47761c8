/* Rodinia's timer log: "TYPE, name, MODE, mean seconds, runs", with each run folded in. */
#include <math.h>

#include "fail.h"
#include "report/format.h"
#include "report/units.h"

#define NS_PER_SECOND 1e9
#define OVERALL_TIMER "Overall CPU Time"
#define NO_BREAK_SPACE "\u00a0"
#define MAX_RUNS G_MAXINT32

struct timer {
    const char *type, *mode; /* one of the constants below */
    char *name;
    double seconds;
    guint64 runs;
    bool folded;
};

static const char *const types[] = {"CPU", "GPU", NULL};
static const char *const modes[] = {"ONEOFF", "ACCUM", NULL};
#define CPU types[0]
#define GPU types[1]
#define ONEOFF modes[0]
#define ACCUM modes[1]

static void free_timer(void *timer)
{
    g_free(((struct timer *)timer)->name);
    g_free(timer);
}

static const char *keyword(const char *const *keywords, const char *text)
{
    g_autofree char *word = g_strstrip(g_strdup(text));

    while (*keywords && g_ascii_strcasecmp(*keywords, word) != 0)
        keywords++;
    return *keywords;
}

/* Reads from both ends, since other programs write commas in names. */
static bool parse_timer(const char *line, struct timer *timer, GError **error)
{
    g_auto(GStrv) fields = g_strsplit(line, ",", -1);
    guint count = g_strv_length(fields);
    char *end;

    if (count < 4 || !(timer->type = keyword(types, fields[0])))
        return FAIL(error, "expected \"CPU or GPU, name, ONEOFF or ACCUM, seconds, runs\"");

    bool has_runs = count > 4 && !keyword(modes, fields[count - 2]);
    guint mode_at = count - (has_runs ? 3 : 2);
    const char *seconds = g_strstrip(fields[mode_at + 1]);

    timer->runs = 1;
    timer->mode = keyword(modes, fields[mode_at]);
    timer->seconds = g_ascii_strtod(seconds, &end);
    if (!timer->mode)
        return FAIL(error,
                    "expected ONEOFF or ACCUM, then seconds with a decimal point, then runs");
    if (!*seconds || *end || !isfinite(timer->seconds) || timer->seconds < 0)
        return FAIL(error, "\"%.40s\" is not a number of seconds", seconds);
    if (has_runs && !g_ascii_string_to_unsigned(g_strstrip(fields[count - 1]), 10, 1, MAX_RUNS,
                                                &timer->runs, NULL))
        return FAIL(error, "\"%.40s\" is not a number of runs", fields[count - 1]);

    g_autofree char *mode = g_steal_pointer(&fields[mode_at]);

    timer->name = g_strstrip(g_strjoinv(",", fields + 1));
    fields[mode_at] = g_steal_pointer(&mode);
    return true;
}

/*
 * Four fields are one run, so a cut inside the seconds would pass for a whole line. It shows only
 * in a log as programs write it, where the line before has all five.
 */
static bool ends_inside_seconds(const GString *text)
{
    return g_regex_match_simple(
        "\\.\\d{6}, \\d+\n[CG]PU, [^\n]*, (ONEOFF|ACCUM), \\d+(\\.\\d{0,6})?\\z", text->str,
        G_REGEX_RAW, 0);
}

/* Text that was copied from a page has no-break spaces. */
static char *with_plain_spaces(char *line)
{
    char *to = line;

    for (const char *from = line; *from; from++) {
        bool is_no_break = from[0] == NO_BREAK_SPACE[0] && from[1] == NO_BREAK_SPACE[1];

        *to++ = (char)(is_no_break ? ' ' : *from);
        from += is_no_break;
    }
    *to = '\0';
    return line;
}

static bool parse_log(const GString *text, GPtrArray *timers, GError **error)
{
    if (strlen(text->str) != text->len)
        return FAIL(error, "this is not a timer log: it is binary or UTF-16, and must be UTF-8");

    const char *next = text->str;

    for (int number = 1; *next; number++) {
        const size_t length = strcspn(next, "\r\n");
        const bool is_unended = !next[length];
        g_autofree char *line = g_strstrip(with_plain_spaces(g_strndup(next, length)));
        struct timer timer = {0};

        next += length + !is_unended + (next[length] == '\r' && next[length + 1] == '\n');
        if (!*line)
            continue;
        if (is_unended && ends_inside_seconds(text))
            return FAIL(error, "line %d is cut short. If it is whole, end it with a newline",
                        number);
        if (!parse_timer(line, &timer, error)) {
            g_prefix_error(error, "line %d: %s", number,
                           is_unended && timers->len ? "the file may be cut short: " : "");
            return false;
        }
        g_ptr_array_add(timers, g_memdup2(&timer, sizeof(timer)));
    }
    return true;
}

GPtrArray *perf_parse_timings(const GString *text, GError **error)
{
    g_autoptr(GPtrArray) log = g_ptr_array_new_with_free_func(free_timer);
    g_autoptr(GPtrArray) timings = timings_new();

    if (!parse_log(text, log, error) || !(log->len || FAIL(error, "the timer log is empty")))
        return NULL;
    FOR_EACH_ROW(timer, timer, log) {
        double ns = round(timer->seconds * NS_PER_SECOND);

        timings_add(timings,
                    (struct timing){timer->type, timer->name,
                                    ns < 0x1p63 ? (int64_t)ns : NOT_MEASURED, NOT_MEASURED,
                                    .is_overall = !g_ascii_strcasecmp(timer->name, OVERALL_TIMER)});
    }
    return g_steal_pointer(&timings);
}

struct run {
    GPtrArray *timers;
    GHashTable *by_name;
};

static void add_time(struct run *run, const char *type, const char *name, const char *mode,
                     int64_t ns)
{
    if (ns < 0)
        return;

    /* Rodinia's own reader splits at every comma. */
    g_autofree char *safe_name = g_strstrip(g_strdelimit(printable(name), ",", ';'));
    g_autofree char *key = g_strconcat(type, safe_name, NULL);
    struct timer *timer = g_hash_table_lookup(run->by_name, key);

    if (!timer) {
        timer = g_new(struct timer, 1);
        *timer = (struct timer){type, mode, g_steal_pointer(&safe_name), .runs = 1};
        g_ptr_array_add(run->timers, timer);
        g_hash_table_insert(run->by_name, g_steal_pointer(&key), timer);
    }
    timer->seconds += (double)ns / NS_PER_SECOND;
}

/* On the host, time in the calls is the transfers' time only if each call waited. */
static int64_t transfer_time(const struct transfer_row *row, const char *type)
{
    if (type == GPU)
        return whole_transfer_time(row);
    return row->blocking_count == row->count ? row->host_ns : NOT_MEASURED;
}

static int64_t time_of_transfers(const struct profile *profile, const char *kind, const char *type)
{
    int64_t ns = 0;
    bool any = false;

    for (guint i = 0; i < profile->transfers->len; i++) {
        const struct transfer_row *row = profile->transfers->pdata[i];

        if (g_str_equal(row->kind, "unknown"))
            return NOT_MEASURED;
        if (g_str_equal(row->kind, kind)) {
            ns = add_figures(ns, transfer_time(row, type));
            any = true;
        }
    }
    return any ? ns : NOT_MEASURED;
}

/* The format has no null, so what was not measured in full gets no line. */
static void time_run(const struct profile *profile, struct run *run)
{
    add_time(run, CPU, OVERALL_TIMER, ONEOFF, profile->duration_ns);
    if (lost_from_sums(&profile->lost))
        return;
    add_time(run, CPU, "Malloc Time", ACCUM, profile->allocation_ns);
    for (const char *const *type = types; *type; type++) {
        add_time(run, *type, "CPU to GPU Transfer Time", ACCUM,
                 time_of_transfers(profile, "write", *type));
        add_time(run, *type, "GPU to CPU Transfer Time", ACCUM,
                 time_of_transfers(profile, "read", *type));
    }
    add_time(run, GPU, "COMPUTE:Kernel Execution Time", ACCUM,
             whole_time_of_kernels(profile->kernels));
    for (guint i = 0; i < profile->functions->len; i++) {
        const struct function_row *row = profile->functions->pdata[i];

        if (!row->throttled)
            add_time(run, CPU, row->name, ACCUM, row->time.total_ns);
    }
    for (guint i = 0; i < profile->kernels->len; i++) {
        const struct kernel_row *row = profile->kernels->pdata[i];
        g_autofree char *name = g_strconcat("LAUNCH:", row->name, NULL);

        add_time(run, CPU, name, ACCUM, row->host_ns);
        add_time(run, GPU, row->name, ACCUM, whole_kernel_time(row));
    }
    for (guint i = 0; i < profile->gpu_timers->len; i++) {
        const struct timer_row *row = profile->gpu_timers->pdata[i];
        g_autofree char *name = g_strconcat("ELAPSED:", row->name, NULL);

        add_time(run, GPU, name, ACCUM, row->device_ns);
    }
}

/* Whatever its letter case and spacing. */
static char *loose_form(const char *text)
{
    GString *form = g_string_new(NULL);

    for (; *text; text++)
        if (!g_ascii_isspace(*text))
            g_string_append_c(form, g_ascii_tolower(*text));
    return g_string_free(form, false);
}

static char *identity_of(const struct timer *timer, bool is_loose)
{
    g_autofree char *exact = g_strjoin(",", timer->type, timer->mode, timer->name, NULL);

    return is_loose ? loose_form(exact) : g_steal_pointer(&exact);
}

static GHashTable *names_in(const GPtrArray *timings)
{
    GHashTable *names = g_hash_table_new(g_str_hash, g_str_equal);

    FOR_EACH_ROW(timing, timing, timings)
        g_hash_table_add(names, timing->name);
    return names;
}

void perf_spell_alike(const GPtrArray *old, GPtrArray *new)
{
    g_autoptr(GHashTable) old_names = names_in(old);
    g_autoptr(GHashTable) new_names = names_in(new);
    g_autoptr(GHashTable) only_old = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    FOR_EACH_ROW(timing, timing, old)
        if (!g_hash_table_contains(new_names, timing->name))
            g_hash_table_insert(only_old, loose_form(timing->name), timing->name);
    FOR_EACH_ROW(timing, timing, new) {
        g_autofree char *form = loose_form(timing->name);
        const char *spelling = g_hash_table_lookup(only_old, form);

        if (spelling && !g_hash_table_contains(old_names, timing->name)) {
            g_free(timing->name);
            timing->name = g_strdup(spelling);
        }
    }
}

static void fold_matches(GPtrArray *log, GPtrArray *run, bool is_loose)
{
    g_autoptr(GHashTable) unmatched = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    /* Backwards, so that the first of two equal lines wins. */
    for (guint i = log->len; i-- > 0;)
        if (!((struct timer *)log->pdata[i])->folded)
            g_hash_table_insert(unmatched, identity_of(log->pdata[i], is_loose), log->pdata[i]);
    for (guint i = 0; i < run->len; i++) {
        struct timer *timer = run->pdata[i];
        g_autofree char *identity = identity_of(timer, is_loose);
        struct timer *old = g_hash_table_lookup(unmatched, identity);

        if (!old || old->folded || timer->folded)
            continue;
        old->runs++;
        old->seconds += (timer->seconds - old->seconds) / (double)old->runs;
        old->folded = timer->folded = true;
    }
}

static void append_timer(GString *out, const struct timer *timer)
{
    g_string_append_printf(out, "%s, %s, %s, %.6f, %" G_GUINT64_FORMAT "\n", timer->type,
                           timer->name, timer->mode, timer->seconds, timer->runs);
}

static bool render_perf(const struct profile *profile, const GString *old, GString *out,
                        GError **error)
{
    g_autoptr(GPtrArray) log = g_ptr_array_new_with_free_func(free_timer);
    g_autoptr(GPtrArray) timers = g_ptr_array_new_with_free_func(free_timer);
    g_autoptr(GHashTable) by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    if (old && !parse_log(old, log, error))
        return false;
    time_run(profile, &(struct run){timers, by_name});
    /* Exact names first, because two kernels may differ only in case. */
    fold_matches(log, timers, false);
    fold_matches(log, timers, true);
    for (guint i = 0; i < log->len; i++)
        append_timer(out, log->pdata[i]);
    for (guint i = 0; i < timers->len; i++)
        if (!((struct timer *)timers->pdata[i])->folded)
            append_timer(out, timers->pdata[i]);
    return true;
}

const struct format perf_format = {".perf", true, render_perf};
