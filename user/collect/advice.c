/* Findings about how the program uses its GPU API: the evidence, then what to do. */
#include <inttypes.h>

#include "collect/collection.h"
#include "probe/skeleton.h"
#include "runtime/gpu_api.h"

/* Doing one of these things a few times, as in start-up, costs nothing worth a finding. */
#define OFTEN 10
#define MANY_TRANSFERS 100
#define MAX_EXAMPLES 3

/* Counts by label. */
static GHashTable *evidence_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

static void evidence_add(GHashTable *evidence, const char *label, uint64_t count)
{
    if (count)
        g_hash_table_insert(
            evidence, g_strdup(label),
            GSIZE_TO_POINTER(GPOINTER_TO_SIZE(g_hash_table_lookup(evidence, label)) + count));
}

static int most_first(const void *a, const void *b, void *evidence)
{
    void *of_a = g_hash_table_lookup(evidence, a), *of_b = g_hash_table_lookup(evidence, b);

    return (of_a < of_b) - (of_a > of_b) ?: strcmp(a, b);
}

enum rule {
    FAILED_CALLS,
    LEAKS,
    DEPRECATED,
    BLOCKING_WRITES,
    SMALL_LAUNCHES,
    ODD_GROUPS,
    WAIT_PER_LAUNCH,
    NEEDLESS_WAITS,
    TINY_TRANSFERS,
    PAGEABLE_COPIES,
    REALLOCATIONS,
    RULES,
};

static const struct {
    const char *name, *severity, *what, *advice;
    int64_t least;
} rules[RULES] = {
    {"failed_calls", "warning", "Calls failed", "Check their results.", 1},
    {"leaked_objects", "warning", "Objects were created and never released",
     "Release each when it is done with.", 1},
    {"deprecated_calls", "info", "Deprecated functions were called", "Move to their replacements.",
     1},
    {"blocking_writes", "info", "Writes to the device blocked the host",
     "The queue keeps the order anyway, so make them asynchronous.", OFTEN},
    {"small_launches", "info", "Launches had under 2,560 work-items, too few to fill a GPU",
     "Put more work in each.", OFTEN},
    {"odd_group_size", "info", "Launches had a group size that is no multiple of 64",
     "Round it, so that no lane of a wavefront idles.", OFTEN},
    {"wait_after_every_launch", "info", "Nearly every launch was waited for",
     "Queue several before waiting.", OFTEN},
    {"needless_waits", "info", "Waits came when the queue was known to be empty", "Remove them.",
     OFTEN},
    {"tiny_transfers", "info", "Most transfers were under 4 KiB", "Gather them into fewer.",
     MANY_TRANSFERS},
    {"pageable_async_copies", "info",
     "Asynchronous copies used pageable memory, which makes them wait",
     "Allocate it with hipHostMalloc, or register it if it is not yet.", OFTEN},
    {"allocation_in_loop", "info", "Memory was allocated at the size just freed",
     "Keep it and use it again.", OFTEN},
};

struct advice {
    const struct collection *collection;
    GHashTable *evidence[RULES];
    int64_t least[RULES]; /* where it depends on the run */
};

static void add_counted_evidence(const void *evidence_key, const void *count, void *context)
{
    static const enum rule rule_of_kind[] = {
        [EVIDENCE_FAILED_CALL] = FAILED_CALLS,
        [EVIDENCE_WAIT_FOR_ONE_LAUNCH] = WAIT_PER_LAUNCH,
        [EVIDENCE_NEEDLESS_WAIT] = NEEDLESS_WAITS,
        [EVIDENCE_REALLOCATION] = REALLOCATIONS,
    };
    const struct evidence_key *key = evidence_key;
    const struct advice *advice = context;
    const struct function *function = function_numbered(advice->collection, key->function);
    const char *status = gpu_api_status_name(function->call.api, key->status);
    g_autoptr(GString) label = g_string_new(function->name);

    if (status)
        g_string_append_printf(label, " with %s", status);
    else if (key->status)
        g_string_append_printf(label, " with error %lld", key->status);
    evidence_add(advice->evidence[rule_of_kind[key->kind]], label->str, *(const u64 *)count);
}

static void add_leak(const void *key G_GNUC_UNUSED, const void *value, void *context)
{
    const struct gpu_object *object = value;
    const struct advice *advice = context;

    if (object->created && object->references > 0 &&
        !advice->collection->bpf->bss->gpu.discarded_memory[object->api])
        evidence_add(advice->evidence[LEAKS],
                     function_numbered(advice->collection, object->creator)->name, 1);
}

static void add_deprecated_calls(const struct advice *advice)
{
    const GPtrArray *functions = advice->collection->profile->functions;

    for (guint i = 0; i < functions->len; i++) {
        const struct function_row *row = functions->pdata[i];
        const struct function *function =
            catalog_find(advice->collection->discovery->catalog, row->name);

        if (function && function->call.deprecated)
            evidence_add(advice->evidence[DEPRECATED], row->name, row->calls);
    }
}

static void add_work(struct advice *advice)
{
    const GPtrArray *tallies = advice->collection->tallies;
    GHashTable *const *evidence = advice->evidence;
    int64_t launches = 0, transfers = 0;

    for (guint i = 0; i < tallies->len; i++) {
        const struct work_tally *tally = tallies->pdata[i];
        const struct work_totals *totals = &tally->totals;
        bool transfer = tally->key.type == WORK_TRANSFER;
        g_autofree char *label = g_utf8_strlen(tally->name, -1) > 60
                                     ? g_utf8_substring(tally->name, 0, 60)
                                     : g_strdup(tally->name);

        *(transfer ? &transfers : &launches) += (int64_t)totals->count;
        evidence_add(evidence[transfer ? TINY_TRANSFERS : SMALL_LAUNCHES], label, totals->small);
        evidence_add(evidence[ODD_GROUPS], label, totals->odd_groups);
        evidence_add(evidence[PAGEABLE_COPIES], label, totals->pageable);
        if (transfer && tally->key.id == TRANSFER_WRITE)
            evidence_add(evidence[BLOCKING_WRITES], runtime_of_api(tally->key.api)->title,
                         totals->blocking_in_order);
    }
    advice->least[WAIT_PER_LAUNCH] = launches - launches / 10;
    advice->least[TINY_TRANSFERS] = transfers / 2 + 1;
}

static void give_advice(const struct advice *advice, enum rule rule)
{
    GHashTable *evidence = advice->evidence[rule];
    g_autoptr(GList) labels =
        g_list_sort_with_data(g_hash_table_get_keys(evidence), most_first, evidence);
    g_autoptr(GString) examples = g_string_new(NULL);
    int64_t total = 0;
    int shown = 0;

    for (const GList *label = labels; label; label = label->next, shown++) {
        int64_t count = (int64_t)GPOINTER_TO_SIZE(g_hash_table_lookup(evidence, label->data));

        total += count;
        /* Which call failed, and how, is the point of that rule. */
        if (shown < (rule == FAILED_CALLS ? OFTEN : MAX_EXAMPLES))
            g_string_append_printf(examples, "%s%s: %" PRId64, shown ? "; " : "",
                                   (const char *)label->data, count);
        else if (!g_str_has_suffix(examples->str, "others"))
            g_string_append(examples, "; and others");
    }
    if (total >= MAX(rules[rule].least, advice->least[rule]))
        profile_add_finding(advice->collection->profile, rules[rule].name, rules[rule].severity,
                            total, "%s (%s). %s", rules[rule].what, examples->str,
                            rules[rule].advice);
}

void collect_advice(struct collection *collection)
{
    struct advice advice = {.collection = collection};

    for (enum rule rule = 0; rule < RULES; rule++)
        advice.evidence[rule] = evidence_new();
    table_for_each(collection, collection->bpf->maps.evidence, add_counted_evidence, &advice);
    /* While the process lives, it may yet release them. */
    if (process_has_ended(collection->discovery->process))
        table_for_each(collection, collection->bpf->maps.objects, add_leak, &advice);
    add_deprecated_calls(&advice);
    add_work(&advice);
    for (enum rule rule = 0; rule < RULES; rule++) {
        give_advice(&advice, rule);
        g_hash_table_unref(advice.evidence[rule]);
    }
}
