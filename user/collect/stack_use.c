/* How much of each thread's stack was ever touched, against its limit. */
#include <inttypes.h>

#include "collect/collection.h"
#include "probe/skeleton.h"

#define MOST_SEARCHED_BYTES (1LL << 30)
#define CLOSE_PERCENT 80

static void measure_live_stack(const void *identity, const void *value, void *context)
{
    const struct live_thread *thread = value;
    const struct collection *collection = context;
    struct thread_row *row =
        g_hash_table_lookup(collection->threads, GUINT_TO_POINTER(thread->serial));
    struct thread_totals totals = {0};

    bpf_map__lookup_elem(collection->bpf->maps.thread_totals, &thread->serial,
                         sizeof(thread->serial), &totals, sizeof(totals), 0);
    if (!row || !totals.stack_top || thread->has_died ||
        ((const struct thread_identity *)identity)->image != collection->bpf->bss->image)
        return;

    uint64_t lowest = process_lowest_touched(
        collection->discovery->process,
        totals.stack_top - MIN(totals.stack_limit, MOST_SEARCHED_BYTES), totals.stack_top);

    if (lowest)
        row->touched_stack_bytes =
            MAX(row->touched_stack_bytes, (int64_t)(totals.stack_top - lowest));
}

void collect_stack_use(struct collection *collection)
{
    const struct thread_row *fullest = NULL;
    int64_t close = 0, most_percent = 0;

    map_for_each(collection->bpf->maps.live_threads, measure_live_stack, collection,
                 &collection->failure);
    FOR_EACH_ROW(thread_row, row, collection->profile->threads) {
        int64_t used = MAX(row->touched_stack_bytes, row->max_stack_bytes);
        int64_t percent = row->stack_limit_bytes > 0 ? 100 * used / row->stack_limit_bytes : 0;

        close += percent >= CLOSE_PERCENT;
        if (percent > most_percent) {
            most_percent = percent;
            fullest = row;
        }
    }
    if (close && fullest)
        profile_add_finding(collection->profile, "stack_near_limit", "warning", close,
                            "Thread %" PRId64 " (%s) has used %" PRId64
                            "%% of its stack. Give it a larger one, or recurse less deeply.",
                            fullest->tid, fullest->name, most_percent);
}
