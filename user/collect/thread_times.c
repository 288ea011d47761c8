/* What the kernel's scheduler did with each thread. */
#include <unistd.h>

#include "collect/collection.h"
#include "probe/skeleton.h"

static int64_t since(uint64_t first, uint64_t last)
{
    return (int64_t)(MAX(first, last) - first);
}

static void add_thread_times(const void *key G_GNUC_UNUSED, const void *value, void *context)
{
    const struct thread_times *times = value;
    const struct thread_counters *first = &times->first, *last = &times->last;
    const struct collection *collection = context;

    struct thread_time_row *row =
        record_append(collection->profile->thread_times, &thread_time_schema);

    row->tid = times->tid;
    row->name = thread_name(times->name);
    row->cpu_ns = since(first->cpu_ns, last->cpu_ns);
    row->voluntary_switches = since(first->voluntary_switches, last->voluntary_switches);
    row->involuntary_switches = since(first->involuntary_switches, last->involuntary_switches);
    row->migrations = since(first->migrations, last->migrations);
    if (!collection->bpf->bss->has_runnable_time)
        return;
    row->runnable_ns = since(first->runnable_ns, last->runnable_ns);
    row->blocked_ns = since(first->at_ns + row->cpu_ns + row->runnable_ns, last->at_ns);
}

void collect_thread_times(struct collection *collection)
{
    struct profile *profile = collection->profile;
    int64_t cpus = 0;

    map_for_each(collection->bpf->maps.thread_times, add_thread_times, collection,
                 &collection->failure);
    for (int i = 0; i < CPU_MASK_WORDS; i++)
        cpus += __builtin_popcountll(collection->bpf->bss->allowed_cpus[i]);
    profile->cpus = MIN(cpus, sysconf(_SC_NPROCESSORS_ONLN)) ?: NOT_MEASURED;
    profile->hypervisor_steal_ns =
        MAX(collection->discovery->tracer->times.stolen_ns, NOT_MEASURED);
}
