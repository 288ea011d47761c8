/* Copies, maps and fills, summed by API and kind. */
#include "collect/collection.h"
#include "probe/skeleton.h"

static const char *const kind_names[] = {
    [TRANSFER_UNKNOWN] = "unknown", [TRANSFER_WRITE] = "write", [TRANSFER_READ] = "read",
    [TRANSFER_COPY] = "copy",       [TRANSFER_MAP] = "map",     [TRANSFER_FILL] = "fill",
};

struct transfers {
    struct profile *profile;
    struct transfer_row *rows[API_HIP + 1][G_N_ELEMENTS(kind_names)];
    struct device_times opencl_times[G_N_ELEMENTS(kind_names)];
};

static struct transfer_row *row_of(struct transfers *transfers, enum gpu_api api, uint64_t kind)
{
    struct transfer_row *row = transfers->rows[api][kind];

    if (!row) {
        row = record_append(transfers->profile->transfers, &transfer_schema);
        row->api = g_strdup(runtime_of_api(api)->id);
        row->kind = g_strdup(kind_names[kind]);
        row->count = row->blocking_count = row->timed_count = row->bytes = row->host_ns = 0;
        transfers->rows[api][kind] = row;
    }
    return row;
}

static void add_transfers(const void *transfer_key, const void *value, void *transfers)
{
    const struct transfer_key *key = transfer_key;
    const struct transfer_totals *totals = value;
    struct transfer_row *row = row_of(transfers, key->api, key->kind);

    row->count += (int64_t)totals->count;
    row->blocking_count += (int64_t)totals->blocking;
    row->host_ns += (int64_t)totals->host_ns;
    row->bytes = add_figures(row->bytes, totals->sized == totals->count ? (int64_t)totals->bytes
                                                                        : NOT_MEASURED);
}

static void add_device_time(const void *device_key, const void *totals, void *context)
{
    const struct device_key *key = device_key;
    struct transfers *transfers = context;

    if (key->row != DEVICE_ROW_TRANSFER)
        return;
    row_of(transfers, API_OPENCL, key->id);
    device_times_add(&transfers->opencl_times[key->id], key, totals);
}

void collect_transfers(struct collection *collection)
{
    struct transfers transfers = {.profile = collection->profile};
    int *failure = &collection->failure;

    map_for_each(collection->bpf->maps.transfers, add_transfers, &transfers, failure);
    map_for_each(collection->bpf->maps.device_times, add_device_time, &transfers, failure);
    for (size_t kind = 0; kind < G_N_ELEMENTS(kind_names); kind++) {
        struct transfer_row *row = transfers.rows[API_OPENCL][kind];

        if (row)
            device_times_choose(&transfers.opencl_times[kind], &row->device_ns, &row->timed_count,
                                &row->device_time_source);
    }
}
