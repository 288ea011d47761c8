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
};

static void add_transfers(const void *transfer_key, const void *value, void *context)
{
    const struct transfer_key *key = transfer_key;
    const struct transfer_totals *totals = value;
    struct transfers *transfers = context;
    struct transfer_row *row = transfers->rows[key->api][key->kind];

    if (!row) {
        row = record_append(transfers->profile->transfers, &transfer_schema);
        row->api = g_strdup(runtime_of_api(key->api)->id);
        row->kind = g_strdup(kind_names[key->kind]);
        row->count = row->blocking_count = row->bytes = row->host_ns = 0;
        transfers->rows[key->api][key->kind] = row;
    }
    row->count += (int64_t)totals->count;
    row->blocking_count += (int64_t)totals->blocking;
    row->host_ns += (int64_t)totals->host_ns;
    row->bytes = add_figures(row->bytes, totals->sized == totals->count ? (int64_t)totals->bytes
                                                                        : NOT_MEASURED);
}

void collect_transfers(struct collection *collection)
{
    struct transfers transfers = {.profile = collection->profile};

    map_for_each(collection->bpf->maps.transfers, add_transfers, &transfers, &collection->failure);
}
