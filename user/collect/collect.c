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

struct thread_totals collect_progress(const struct tracer *tracer, const struct observer *observer)
{
    struct thread_totals sum = {0};
    int failure;

    map_for_each(tracer->bpf->maps.thread_totals, add_to_progress, &sum, &failure);
    for (guint i = 0; observer && observer->agent && i < observer->agent->stays->len; i++)
        agent_memory_for_each(
            ((const struct stay *)observer->agent->stays->pdata[i])->session->memory,
            TABLE_thread_totals, sizeof(u32), sizeof(sum), add_to_progress, &sum);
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
    void *serial = GUINT_TO_POINTER(*(const u32 *)key);
    struct thread_row *thread = g_hash_table_lookup(collection->threads, serial);
    const int64_t stack_bytes = (int64_t)totals->max_stack_bytes ?: NOT_MEASURED;

    /* The agent has seen it too. */
    if (thread) {
        thread->max_depth = MAX(thread->max_depth, totals->max_depth);
        thread->max_stack_bytes = MAX(thread->max_stack_bytes, stack_bytes);
        return;
    }
    thread = record_append(collection->profile->threads, &thread_schema);
    thread->pid = collection->profile->pid;
    thread->tid = totals->tid ?: (int64_t)NOT_MEASURED;
    thread->name = thread_name(totals->name);
    thread->max_depth = totals->max_depth;
    thread->max_stack_bytes = stack_bytes;
    thread->touched_stack_bytes = (int64_t)totals->touched_stack_bytes ?: NOT_MEASURED;
    thread->stack_limit_bytes =
        (int64_t)totals->stack_limit > 0 ? (int64_t)totals->stack_limit : NOT_MEASURED;
    collection->profile->overhead_ns += (int64_t)totals->probe_ns;
    thread->steals = thread->failed_steals = 0;
    g_hash_table_insert(collection->threads, serial, thread);
}

static void note_serial(const void *serial, const void *totals, void *serials)
{
    g_hash_table_insert(serials, GUINT_TO_POINTER(((const struct thread_totals *)totals)->tid),
                        GUINT_TO_POINTER(*(const u32 *)serial));
}

static void collect_agent_rows_and_losses(struct collection *collection, struct observer *observer)
{
    struct lost *lost = &collection->profile->lost;
    g_autoptr(GHashTable) serials = g_hash_table_new(NULL, NULL);
    u64 counts[LOSS_CAUSES];

    memcpy(counts, collection->bpf->bss->lost, sizeof(counts));
    if (observer) {
        map_for_each(collection->bpf->maps.thread_totals, note_serial, serials,
                     &collection->failure);
        collection->agent_rows = observer_copy_rows(observer, serials, counts);
    }
    lost->total = 0;
    for (int cause = 0; cause < LOSS_CAUSES; cause++)
        lost->total += lost->by_cause[cause] = (int64_t)counts[cause];
}

struct profile *collect_profile(const struct discovery *discovery, struct observer *observer,
                                const struct stacks *stacks, GError **error)
{
    const struct run_times *times = &discovery->tracer->times;
    g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
    struct profile *profile = profile_new();
    g_autoptr(GHashTable) contexts = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    struct collection collection = {discovery,
                                    discovery->tracer->bpf,
                                    profile,
                                    threads,
                                    NULL,
                                    contexts,
                                    tallies,
                                    .end_ns = times->end_ns,
                                    .observer = observer};

    profile->program = g_utf8_make_valid(discovery->process->name, -1);
    profile->host = g_utf8_make_valid(g_get_host_name(), -1);
    profile->pid = discovery->process->pid;
    profile->duration_ns = (int64_t)(times->end_ns - times->start_ns);
    profile->paused_ns = (int64_t)times->paused_ns;
    profile->overhead_ns = 0;
    collect_agent_rows_and_losses(&collection, observer);
    collection.names = names_new(discovery, collection.agent_rows);
    profile->allocation_ns =
        (int64_t)collect_progress(discovery->tracer, observer).allocation_ns ?: NOT_MEASURED;
    table_for_each(&collection, collection.bpf->maps.thread_totals, add_thread, &collection);
    collect_calls(&collection);
    collect_contexts(&collection);
    collect_work(&collection);
    collect_commands(&collection);
    collect_annotations(&collection);
    stacks_collect(stacks, discovery->catalog, collection.names, profile);
    collect_thread_times(&collection);
    collect_stack_use(&collection);
    collect_schedulers(&collection);
    collect_timeline(&collection);
    collect_devices(&collection);
    collect_agent_findings(&collection);
    collect_findings(&collection);
    collect_advice(&collection);
    collect_scheduler_advice(profile);
    names_free(collection.names);
    agent_rows_free(collection.agent_rows);
    profile_sort(profile);
    if (!collection.failure)
        return profile;
    (void)FAIL(error, "can't read the results from the kernel: %s", g_strerror(collection.failure));
    profile_free(profile);
    return NULL;
}
