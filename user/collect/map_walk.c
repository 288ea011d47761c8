#include <bpf/bpf.h>
#include <errno.h>

#include "collect/spill.h"

#define BATCH_SIZE 256

void kernel_rows_for_each(const struct bpf_map *map, map_visitor *visit, void *context,
                          int *failure)
{
    size_t key_size = bpf_map__key_size(map), value_size = bpf_map__value_size(map);
    g_autofree char *keys = g_malloc_n(BATCH_SIZE, key_size);
    g_autofree char *values = g_malloc_n(BATCH_SIZE, value_size);
    uint32_t position, *from = NULL;

    for (int status = 0; !status; from = &position) {
        uint32_t count = BATCH_SIZE;

        status =
            bpf_map_lookup_batch(bpf_map__fd(map), from, &position, keys, values, &count, NULL);
        /* ENOENT comes with the last batch. */
        if (status && status != -ENOENT) {
            *failure = -status;
            return;
        }
        for (size_t i = 0; i < count; i++)
            visit(keys + i * key_size, values + i * value_size, context);
    }
}

void map_for_each(const struct bpf_map *map, map_visitor *visit, void *context, int *failure)
{
    spill_for_each(map, visit, context);
    kernel_rows_for_each(map, visit, context, failure);
}

void table_for_each(struct collection *collection, const struct bpf_map *map, map_visitor *visit,
                    void *context)
{
    map_for_each(map, visit, context, &collection->failure);
    agent_rows_for_each(collection->agent_rows, map, visit, context);
}
