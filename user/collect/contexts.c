/* OpenCL's contexts and HIP's devices, with their objects and memory. */
#include "collect/collection.h"
#include "probe/skeleton.h"

int64_t context_id(enum gpu_api api, uint32_t number)
{
    return number ? number - (api == API_HIP) : (int64_t)NOT_MEASURED;
}

struct context_row *context_of(struct collection *collection, enum gpu_api api, uint32_t number)
{
    void *key = GSIZE_TO_POINTER((size_t)number * GPU_APIS + api);
    struct context_row *row = g_hash_table_lookup(collection->contexts, key);

    if (row)
        return row;
    row = record_append(collection->profile->contexts, &context_schema);
    row->api = g_strdup(runtime_of_api(api)->id);
    row->id = context_id(api, number);
    row->whole_life = collection->bpf->rodata->from_start;
    row->queues = row->buffers = row->allocated_bytes = row->live_bytes = row->peak_bytes = 0;
    /* HIP's arrays are not followed. */
    row->images = api == API_OPENCL ? 0 : NOT_MEASURED;
    g_hash_table_insert(collection->contexts, key, row);
    return row;
}

static void add_context(const void *context_key, const void *value, void *context)
{
    const struct context_key *key = context_key;
    const struct context_totals *totals = value;
    struct collection *collection = context;
    struct context_row *row = context_of(collection, key->api, key->context);

    row->whole_life |= totals->created;
    row->queues = (int64_t)totals->queues;
    row->buffers = (int64_t)totals->buffers;
    if (key->api == API_OPENCL)
        row->images = (int64_t)totals->images;
    row->allocated_bytes = (int64_t)totals->allocated_bytes;
    row->live_bytes = (int64_t)totals->live_bytes;
    row->peak_bytes = (int64_t)totals->peak_bytes;
    if (totals->has_unsized_memory)
        row->allocated_bytes = NOT_MEASURED;
    if (totals->has_unsized_memory || collection->bpf->bss->gpu.discarded_memory[key->api])
        row->live_bytes = row->peak_bytes = NOT_MEASURED;
}

void collect_contexts(struct collection *collection)
{
    table_for_each(collection, collection->bpf->maps.contexts, add_context, collection);
}
