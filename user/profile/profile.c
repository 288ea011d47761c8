#include "profile/profile.h"

#include <math.h>

#include "profile/schema.h"

struct profile *profile_new(void)
{
    return record_new(&profile_schema);
}

void profile_free(struct profile *profile)
{
    record_free(&profile_schema, profile);
}

void profile_add_finding(struct profile *profile, const char *rule, const char *severity,
                         int64_t count, const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *message = g_strdup_vprintf(format, args);
    struct finding *finding = record_append(profile->findings, &finding_schema);

    va_end(args);
    *finding =
        (struct finding){g_strdup(rule), g_strdup(severity), g_utf8_make_valid(message, -1), count};
}

int64_t add_figures(int64_t a, int64_t b)
{
    int64_t sum;

    return a < 0 || b < 0 || __builtin_add_overflow(a, b, &sum) ? NOT_MEASURED : sum;
}

double ratio_of(double value)
{
    return round(value * 1000) / 1000;
}

int64_t sum_of_rows(const GPtrArray *rows, size_t offset)
{
    int64_t sum = 0;

    for (guint i = 0; i < rows->len; i++)
        sum = add_figures(sum, G_STRUCT_MEMBER(int64_t, rows->pdata[i], offset));
    return sum;
}

int64_t sum_of_measured(const GPtrArray *rows, size_t offset)
{
    int64_t sum = 0;

    for (guint i = 0; i < rows->len; i++)
        sum = add_figures(sum, MAX(G_STRUCT_MEMBER(int64_t, rows->pdata[i], offset), 0));
    return sum;
}

/* With a source that sees all, the counts differ by the commands in flight at the run's ends. */
static bool covers_all(int64_t timed, int64_t all, const char *source, bool throttled)
{
    return !throttled && (timed >= all || g_strcmp0(source, DEVICE_TIME_FROM_POCL) == 0 ||
                          g_strcmp0(source, DEVICE_TIME_FROM_AGENT) == 0);
}

int64_t whole_kernel_time(const struct kernel_row *row)
{
    return covers_all(row->timed_launches, row->launches, row->device_time_source, row->throttled)
               ? row->device_ns
               : NOT_MEASURED;
}

int64_t whole_transfer_time(const struct transfer_row *row)
{
    return covers_all(row->timed_count, row->count, row->device_time_source, row->throttled)
               ? row->device_ns
               : NOT_MEASURED;
}

int64_t whole_time_of_kernels(const GPtrArray *kernels)
{
    int64_t ns = kernels->len ? 0 : NOT_MEASURED;

    FOR_EACH_ROW(kernel_row, row, kernels)
        ns = add_figures(ns, whole_kernel_time(row));
    return ns;
}

bool lost_from_sums(const struct lost *lost)
{
    for (enum loss cause = 0; cause < LOSS_CAUSES; cause++)
        if (lost->by_cause[cause] > 0 && cause != LOST_HISTOGRAM_FULL &&
            cause != LOST_PATH_TABLE_FULL && cause != LOST_TICK_BUFFER_FULL &&
            cause != LOST_STACK_BUFFER_FULL)
            return true;
    return false;
}

int64_t own_time(const struct time_figures *time)
{
    return add_figures(time->self_ns, MAX(time->wait_ns, 0));
}

int64_t own_time_of_all(const GPtrArray *functions)
{
    int64_t sum = 0;

    FOR_EACH_ROW(function_row, row, functions)
        sum = add_figures(sum, MAX(own_time(&row->time), 0));
    return sum;
}

int larger_first(int64_t a, int64_t b)
{
    return (a < b) - (a > b);
}

static int compare_functions(const void *left, const void *right)
{
    const struct function_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(own_time(&a->time), own_time(&b->time)) ?: strcmp(a->name, b->name);
}

static int compare_threads(const void *left, const void *right, void *own_times)
{
    const struct thread_row *a = *(void *const *)left, *b = *(void *const *)right;
    int by_time = larger_first((int64_t)g_hash_table_lookup(own_times, a),
                               (int64_t)g_hash_table_lookup(own_times, b));

    return by_time ?: larger_first(a->steals, b->steals) ?: larger_first(b->tid, a->tid);
}

static void sort_threads(GPtrArray *threads)
{
    g_autoptr(GHashTable) own_times = g_hash_table_new(NULL, NULL);

    FOR_EACH_ROW(thread_row, thread, threads)
        g_hash_table_insert(own_times, thread, (void *)own_time_of_all(thread->functions));
    g_ptr_array_sort_with_data(threads, compare_threads, own_times);
}

static int compare_kernels(const void *left, const void *right)
{
    const struct kernel_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(a->device_ns, b->device_ns) ?: larger_first(a->launches, b->launches) ?: strcmp(a->name, b->name);
}

static int compare_transfers(const void *left, const void *right)
{
    const struct transfer_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(a->host_ns, b->host_ns) ?: strcmp(a->kind, b->kind);
}

static int compare_contexts(const void *left, const void *right)
{
    const struct context_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(b->process, a->process) ?: strcmp(a->api, b->api) ?: larger_first(b->id, a->id);
}

static int compare_schedulers(const void *left, const void *right)
{
    const struct scheduler_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(a->workers->len, b->workers->len);
}

static int by_figure(const void *left, const void *right, void *offset)
{
    return larger_first(G_STRUCT_MEMBER(int64_t, *(void *const *)left, (size_t)offset),
                        G_STRUCT_MEMBER(int64_t, *(void *const *)right, (size_t)offset));
}

void sort_by_figure(GPtrArray *rows, size_t offset)
{
    g_ptr_array_sort_with_data(rows, by_figure, (void *)offset);
}

void profile_sort(struct profile *profile)
{
    g_ptr_array_sort(profile->functions, compare_functions);
    sort_threads(profile->threads);
    g_ptr_array_sort(profile->kernels, compare_kernels);
    g_ptr_array_sort(profile->transfers, compare_transfers);
    g_ptr_array_sort(profile->contexts, compare_contexts);
    SORT_BY(profile->launch_shapes, command_row, launches);
    SORT_BY(profile->waits, wait_row, total_ns);
    SORT_BY(profile->gpu_timers, timer_row, device_ns);
    SORT_BY(profile->stacks, stack_row, count);
    SORT_BY(profile->thread_times, thread_time_row, cpu_ns);
    g_ptr_array_sort(profile->schedulers, compare_schedulers);
    for (guint i = 0; i < profile->schedulers->len; i++) {
        struct scheduler_row *scheduler = profile->schedulers->pdata[i];

        SORT_BY(scheduler->workers, worker_row, tasks);
        SORT_BY(scheduler->workers, worker_row, steals);
        SORT_BY(scheduler->steal_matrix, steal_row, steals);
    }
    for (guint i = 0; i < profile->contexts->len; i++) {
        struct context_row *context = profile->contexts->pdata[i];

        g_ptr_array_sort(context->kernels, compare_kernels);
        g_ptr_array_sort(context->transfers, compare_transfers);
    }
    for (guint i = 0; i < profile->threads->len; i++)
        g_ptr_array_sort(((struct thread_row *)profile->threads->pdata[i])->functions,
                         compare_functions);
}
