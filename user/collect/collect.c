#include "collect/collect.h"

#include "collect/collection.h"
#include "fail.h"
#include "probe/skeleton.h"

static void add_to_progress(const void *key G_GNUC_UNUSED, const void *value, void *context)
{
    const struct thread_totals *thread = value;
    struct thread_totals *sum = context;

    sum->calls += thread->calls;
    sum->launches += thread->launches;
    sum->allocation_ns += thread->allocation_ns;
    sum->steals += thread->steals;
}

struct thread_totals collect_progress(const struct tracer *tracer)
{
    struct thread_totals sum = {0};
    int failure;

    map_for_each(tracer->bpf->maps.thread_totals, add_to_progress, &sum, &failure);
    return sum;
}

const struct function *function_numbered(const struct collection *collection, uint16_t number)
{
    return collection->discovery->catalog->functions->pdata[number];
}

char *thread_name(const char *comm)
{
    return g_utf8_make_valid(comm, (gssize)strnlen(comm, THREAD_NAME_SIZE));
}

static void add_thread(const void *key, const void *value, void *context)
{
    const struct thread_totals *totals = value;
    struct collection *collection = context;
    struct thread_row *thread = record_append(collection->profile->threads, &thread_schema);

    thread->pid = collection->profile->pid;
    thread->tid = totals->tid;
    thread->name = thread_name(totals->name);
    thread->max_depth = totals->max_depth;
    if (totals->max_stack_bytes)
        thread->max_stack_bytes = (int64_t)totals->max_stack_bytes;
    thread->touched_stack_bytes = (int64_t)totals->touched_stack_bytes ?: NOT_MEASURED;
    thread->stack_limit_bytes =
        (int64_t)totals->stack_limit > 0 ? (int64_t)totals->stack_limit : NOT_MEASURED;
    collection->profile->overhead_ns += (int64_t)totals->probe_ns;
    thread->steals = thread->failed_steals = 0;
    g_hash_table_insert(collection->threads, GUINT_TO_POINTER(*(const u32 *)key), thread);
}

static void collect_losses(const struct collection *collection)
{
    struct lost *lost = &collection->profile->lost;

    lost->total = 0;
    for (int cause = 0; cause < LOSS_CAUSES; cause++) {
        lost->by_cause[cause] = (int64_t)collection->bpf->bss->lost[cause];
        lost->total += lost->by_cause[cause];
    }
}

struct profile *collect_profile(const struct discovery *discovery, const struct stacks *stacks,
                                GError **error)
{
    const struct run_times *times = &discovery->tracer->times;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    struct profile *profile = profile_new();
    g_autoptr(GHashTable) contexts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    struct collection collection = {discovery, discovery->tracer->bpf, profile,
                                    threads,   names_new(discovery),   contexts,
                                    tallies,   .end_ns = times->end_ns};

    profile->program = g_utf8_make_valid(discovery->process->name, -1);
    profile->host = g_utf8_make_valid(g_get_host_name(), -1);
    profile->pid = discovery->process->pid;
    profile->duration_ns = (int64_t)(times->end_ns - times->start_ns);
    profile->paused_ns = (int64_t)times->paused_ns;
    profile->overhead_ns = 0;
    collect_losses(&collection);
    profile->allocation_ns =
        (int64_t)collect_progress(discovery->tracer).allocation_ns ?: NOT_MEASURED;
    map_for_each(collection.bpf->maps.thread_totals, add_thread, &collection, &collection.failure);
    collect_calls(&collection);
    collect_contexts(&collection);
    collect_work(&collection);
    collect_commands(&collection);
    collect_annotations(&collection);
    stacks_collect(stacks, discovery->catalog, collection.names, profile);
    collect_thread_times(&collection);
    collect_stack_use(&collection);
    collect_schedulers(&collection);
    collect_findings(&collection);
    collect_advice(&collection);
    collect_scheduler_advice(profile);
    names_free(collection.names);
    profile_sort(profile);
    if (!collection.failure)
        return profile;
    (void)FAIL(error, "can't read the results from the kernel: %s", g_strerror(collection.failure));
    profile_free(profile);
    return NULL;
}
