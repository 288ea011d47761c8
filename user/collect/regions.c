/* A scheduler's top-level regions, by call site: work, span, and what follows from them. */
#include "collect/collection.h"
#include "numbers.h"
#include "probe/skeleton.h"
#include "profile/statistics.h"

static const struct {
    const char *reason;
    bool hides_wall_time, hides_work;
} gaps[GAPS] = {
    [GAP_START_UNSEEN] = {"its start was not seen", true},
    [GAP_TABLE_FULL] = {"a table was full", true, true},
    [GAP_SUSPEND] = {"a task was suspended", true, true},
    [GAP_ENQUEUE] = {"nothing is seen to wait for an enqueued task", true},
    [GAP_PIPELINE] = {"the order in a pipeline is not modelled"},
    [GAP_SCAN] = {"the two passes of a scan are not modelled"},
    [GAP_FLOW_GRAPH] = {"the edges of a flow graph are not modelled"},
    [GAP_DEPEND] = {"dependences between tasks are not modelled"},
    [GAP_TASKLOOP] = {"taskloop is not modelled"},
    [GAP_UNTIED] = {"untied tasks are not modelled"},
    [GAP_ORDERED] = {"the order in an ordered loop is not modelled"},
    [GAP_REDUCTION_CONTEXT] = {"a reduction with the program's own context is not modelled"},
    [GAP_SHARED_GROUP] = {"it shares a group or context with another region or wait"},
    [GAP_INNER_SPAWN] = {"the spawn of one of its tasks was not seen"},
    [GAP_UNWOUND] = {"an exception or a jump left a wait", true},
    [GAP_TOO_LONG] = {"it ran for over 100 days"},
    [GAP_UNFINISHED] = {"it had not ended", true},
};

struct site_tally {
    struct region_key key;
    struct region_totals totals;
    uint64_t drawn_id;
    struct region drawn;
};

struct region_tallies {
    struct collection *collection;
    enum scheduler scheduler;
    GHashTable *sites;
};

/* It was not at the top level if its thread went on to end a task that began before the attach. */
static bool was_nested(const struct region_tallies *tallies, const struct region_key *key)
{
    struct worker_key worker = {key->thread, key->scheduler};
    struct worker_totals totals = {0};

    bpf_map__lookup_elem(tallies->collection->bpf->maps.worker_totals, &worker, sizeof(worker),
                         &totals, sizeof(totals), 0);
    return totals.unseen_ends > key->unseen_ends;
}

static struct site_tally *add_regions(const struct region_tallies *tallies, struct region_key key,
                                      const struct region_totals *totals)
{
    if (key.site && was_nested(tallies, &key))
        key = (struct region_key){.gap = GAP_START_UNSEEN};
    if (tallies->collection->bpf->bss->lost[LOST_TASK_TABLE_FULL])
        key.gap = GAP_TABLE_FULL;

    g_autofree char *name = g_strdup_printf("%llx %u %u", key.site, key.image, key.gap);

    if (!g_hash_table_contains(tallies->sites, name))
        g_hash_table_insert(tallies->sites, g_strdup(name), g_new0(struct site_tally, 1));

    struct site_tally *site = g_hash_table_lookup(tallies->sites, name);

    site->key = key;
    region_totals_add(&site->totals, totals);
    return site;
}

static void add_row(const void *region_key, const void *totals, void *context)
{
    const struct region_tallies *tallies = context;
    const struct region_key *key = region_key;

    if (key->scheduler == tallies->scheduler)
        add_regions(tallies, *key, totals);
}

/* One that is drawn, has not ended, or has a task that never ran. */
static void add_kept_region(const void *id, const void *value, void *context)
{
    const struct region_tallies *tallies = context;
    const struct region *region = value;

    if (region->key.scheduler != tallies->scheduler)
        return;

    struct site_tally *site = add_regions(tallies, region_row(region), &region->totals);

    if (region->drawn && site->key.site) {
        site->drawn_id = *(const uint64_t *)id;
        site->drawn = *region;
    }
}

/* No schedule beats the first bound, and any that leaves no core idle beside a task reaches the
 * second. */
static void describe_site(const struct collection *collection, const struct site_tally *site,
                          struct region_row *row)
{
    const struct region_totals *totals = &site->totals;
    const enum gap gap = site->key.gap;

    if (site->key.site) {
        struct code_location caller =
            name_of_caller(collection->names, site->key.image, site->key.site);

        row->site = g_strdup(caller.name);
        row->object = g_strdup(caller.object);
        row->count = (int64_t)totals->regions;
    }
    if (!gaps[gap].hides_wall_time)
        row->wall_ns = (int64_t)totals->wall_ns;
    if (!gaps[gap].hides_work && (totals->work_ns || !gap))
        row->work_ns = (int64_t)totals->work_ns;
    row->span_unknown = g_strdup(gaps[gap].reason);
    row->tasks = (int64_t)totals->tasks;
    row->migrated_tasks = (int64_t)totals->migrated_tasks;
    row->threads = (int64_t)totals->threads ?: NOT_MEASURED;
    row->max_stack_bytes = (int64_t)totals->max_stack_bytes ?: NOT_MEASURED;
    if (gap != GAP_START_UNSEEN)
        row->max_spawn_depth = (int64_t)totals->max_spawn_depth;
    if (gap)
        return;
    row->span_ns = (int64_t)totals->span_ns;
    row->parallelism = parallelism_of(row->work_ns, row->span_ns, row->speedups);
    if (totals->team_ns && !totals->tasks)
        row->imbalance = ratio_of(MAX(1 - (double)totals->work_ns / (double)totals->team_ns, 0));
}

static int most_work_first(const void *left, const void *right)
{
    const struct site_tally *a = left, *b = right;

    return compare_u64(&b->totals.work_ns, &a->totals.work_ns)
               ?: memcmp(&a->key, &b->key, sizeof(a->key.site));
}

static void describe_all(struct scheduler_row *scheduler)
{
    bool hides_work = false;

    for (guint i = 0; i < scheduler->regions->len; i++) {
        const struct region_row *row = scheduler->regions->pdata[i];

        if (row->span_unknown && !scheduler->span_unknown)
            scheduler->span_unknown = g_strdup_printf("in one region, %s", row->span_unknown);
        if (row->work_ns >= 0)
            scheduler->work_ns = MAX(scheduler->work_ns, 0) + row->work_ns;
        hides_work |= row->work_ns < 0 && row->tasks;
        scheduler->max_spawn_depth = MAX(scheduler->max_spawn_depth, row->max_spawn_depth);
        scheduler->max_stack_bytes = MAX(scheduler->max_stack_bytes, row->max_stack_bytes);
    }
    if (hides_work)
        scheduler->work_ns = NOT_MEASURED;
    if (!scheduler->regions->len)
        scheduler->span_unknown = g_strdup("no parallel region was seen");
    else
        scheduler->span_ns = SUM(scheduler->regions, region_row, span_ns);
    scheduler->parallelism =
        parallelism_of(scheduler->work_ns, scheduler->span_ns, scheduler->speedups);
}

void collect_regions(struct collection *collection, enum scheduler scheduler,
                     struct scheduler_row *into)
{
    g_autoptr(GHashTable) table = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct region_tallies tallies = {collection, scheduler, table};

    map_for_each(collection->bpf->maps.region_rows, add_row, &tallies, &collection->failure);
    map_for_each(collection->bpf->maps.regions, add_kept_region, &tallies, &collection->failure);

    g_autoptr(GList) sites = g_list_sort(g_hash_table_get_values(table), most_work_first);

    for (const GList *entry = sites; entry; entry = entry->next) {
        const struct site_tally *site = entry->data;
        /* It ran in a pause. */
        if (site->key.site && !site->totals.regions && !site->totals.work_ns)
            continue;

        struct region_row *row = record_append(into->regions, &region_schema);

        describe_site(collection, site, row);
        if (site->drawn_id &&
            collection->nodes_drawn + MIN(site->drawn.nodes, MAX_NODES) <= MAX_NODES) {
            collect_dag(collection, site->drawn_id, &site->drawn, row);
            collection->nodes_drawn += row->dag->len;
        }
    }
    describe_all(into);
}
