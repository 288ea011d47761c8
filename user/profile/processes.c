#include "profile/processes.h"

#include "profile/schema.h"

struct process_row *profile_add_process(struct profile *profile, int64_t pid, const char *program)
{
    struct process_row *process = record_append(profile->processes, &process_schema);

    process->pid = pid;
    process->program = g_strdup(program);
    process->host = g_strdup(profile->host);
    process->rank = profile->rank;
    process->calls = process->call_ns = 0;
    process->steals = profile->schedulers->len ? 0 : NOT_MEASURED;
    FOR_EACH_ROW(thread_row, thread, profile->threads) {
        if (thread->pid != pid)
            continue;
        thread->process = profile->processes->len;
        process->calls = add_figures(process->calls, SUM(thread->functions, function_row, calls));
        process->call_ns = add_figures(process->call_ns, own_time_of_all(thread->functions));
        process->steals = add_figures(process->steals, thread->steals);
        FOR_EACH_ROW(function_row, row, thread->functions)
            process->throttled |= row->throttled;
    }
    return process;
}

const struct process_row *process_numbered(const struct profile *profile, int64_t number)
{
    return number > 0 && number <= profile->processes->len ? profile->processes->pdata[number - 1]
                                                           : NULL;
}

GHashTable *thread_ids_shared(const struct profile *profile)
{
    g_autoptr(GHashTable) by_id = g_hash_table_new(g_int64_hash, g_int64_equal);
    GHashTable *shared = g_hash_table_new(g_int64_hash, g_int64_equal);

    FOR_EACH_ROW(thread_row, thread, profile->threads) {
        const struct thread_row *other = g_hash_table_lookup(by_id, &thread->tid);

        if (other && other->process != thread->process && thread->tid >= 0)
            g_hash_table_add(shared, &thread->tid);
        g_hash_table_insert(by_id, &thread->tid, thread);
    }
    return shared;
}

struct tally {
    struct spread spread;
    GHashTable *by_process; /* nanoseconds, in place of a pointer */
};

static void add_time(GHashTable *tallies, GPtrArray *all, const struct process_row *process,
                     struct spread row, int64_t ns)
{
    struct tally *tally = g_hash_table_lookup(tallies, row.name);

    if (!tally) {
        tally = g_new(struct tally, 1);
        *tally = (struct tally){row, g_hash_table_new(NULL, NULL)};
        g_hash_table_insert(tallies, (void *)row.name, tally);
        g_ptr_array_add(all, tally);
    }

    int64_t sum = add_figures((int64_t)g_hash_table_lookup(tally->by_process, process), MAX(ns, 0));

    tally->spread.is_lower_bound |= row.is_lower_bound || ns < 0 || sum < 0;
    g_hash_table_insert(tally->by_process, (void *)process, (void *)MAX(sum, 0));
}

static void describe(struct tally *tally, const GPtrArray *processes)
{
    struct spread *spread = &tally->spread;
    GHashTableIter times;
    void *process, *time;
    __int128 sum = 0;

    spread->min_ns = g_hash_table_size(tally->by_process) < processes->len ? 0 : G_MAXINT64;
    g_hash_table_iter_init(&times, tally->by_process);
    while (g_hash_table_iter_next(&times, &process, &time)) {
        const struct process_row *row = process;
        int64_t ns = (int64_t)time;

        sum += ns;
        spread->min_ns = MIN(spread->min_ns, ns);
        /* The table's order is by chance, and must not settle a tie. */
        if (!spread->most || (larger_first(ns, spread->max_ns) ?: larger_first(spread->most->rank, row->rank) ?: larger_first(spread->most->pid, row->pid)) < 0) {
            spread->most = row;
            spread->max_ns = ns;
        }
    }
    spread->mean_ns = (int64_t)(sum / processes->len);
    g_hash_table_unref(tally->by_process);
}

static int widest_first(const void *left, const void *right)
{
    const struct spread *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(a->max_ns - a->mean_ns, b->max_ns - b->mean_ns)
               ?: larger_first(a->max_ns, b->max_ns);
}

static bool every_launch_has_a_process(const struct profile *profile)
{
    int64_t launches = 0;

    FOR_EACH_ROW(context_row, context, profile->contexts)
        if (process_numbered(profile, context->process))
            launches = add_figures(launches, SUM(context->kernels, kernel_row, launches));
    return launches == SUM(profile->kernels, kernel_row, launches);
}

GPtrArray *spreads_of(const struct profile *profile)
{
    g_autoptr(GHashTable) functions = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) kernels = g_hash_table_new(g_str_hash, g_str_equal);
    GPtrArray *all = g_ptr_array_new_with_free_func(g_free);
    const bool lost = lost_from_sums(&profile->lost),
               knows_launchers = every_launch_has_a_process(profile);
    const struct process_row *process;

    if (profile->processes->len < 2)
        return all;
    FOR_EACH_ROW(thread_row, thread, profile->threads)
        if ((process = process_numbered(profile, thread->process)))
            FOR_EACH_ROW(function_row, row, thread->functions)
                add_time(functions, all, process,
                         (struct spread){row->name, .is_lower_bound = row->throttled},
                         row->time.total_ns);
    FOR_EACH_ROW(context_row, context, profile->contexts)
        if ((process = process_numbered(profile, context->process)))
            FOR_EACH_ROW(kernel_row, row, context->kernels)
                add_time(
                    kernels, all, process,
                    (struct spread){row->name, true, .is_lower_bound = whole_kernel_time(row) < 0},
                    row->device_ns);
    FOR_EACH_ROW(tally, tally, all) {
        tally->spread.is_lower_bound |= lost || (tally->spread.is_kernel && !knows_launchers);
        describe(tally, profile->processes);
    }
    g_ptr_array_sort(all, widest_first);
    while (all->len && !((struct spread *)all->pdata[all->len - 1])->max_ns)
        g_ptr_array_remove_index(all, all->len - 1);
    return all;
}
