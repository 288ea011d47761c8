/* What the files that turn maps into a profile share. */
#pragma once

#include "profile/schema.h"
#include "runtime/discovery.h"

struct collection {
    const struct discovery *discovery;
    const struct bpfprof_bpf *bpf;
    struct profile *profile;
    GHashTable *threads; /* serial -> struct thread_row */
    uint64_t end_ns;
    int failure; /* the errno of a map that could not be read */
};

void collect_calls(struct collection *collection);
void collect_kernels(struct collection *collection);
void collect_transfers(struct collection *collection);
void collect_findings(struct collection *collection);

/* The device times of one row, which both sources may have seen. */
struct device_times {
    struct device_totals by_source[DEVICE_TIME_SOURCES];
};

void device_times_add(struct device_times *times, const struct device_key *key,
                      const struct device_totals *totals);

/* From the source that covers the most commands. */
void device_times_choose(const struct device_times *times, int64_t *ns, int64_t *commands,
                         char **source);

typedef void map_visitor(const void *key, const void *value, void *context);

/* Sets *failure to an errno if the map can't be read to its end. */
void map_for_each(const struct bpf_map *map, map_visitor *visit, void *context, int *failure);
