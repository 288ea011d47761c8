/* What the files that turn maps into a profile share. */
#pragma once

#include "agent/observer.h"
#include "collect/names.h"
#include "profile/schema.h"
#include "runtime/discovery.h"

struct collection {
    const struct discovery *discovery;
    const struct bpfprof_bpf *bpf;
    struct profile *profile;
    GHashTable *threads; /* serial -> struct thread_row */
    struct names *names;
    GHashTable *contexts; /* by API and number */
    GPtrArray *tallies;   /* struct work_tally, of the top-level rows */
    uint64_t end_ns;
    int failure; /* the errno of a map that could not be read */
    unsigned nodes_drawn;
    const struct observer *observer; /* these two may be null */
    struct agent_rows *agent_rows;
};

/* What is behind a kernel's or a transfer's row. */
struct work_tally {
    struct work_key key; /* of the first work that was added */
    const char *name;
    bool is_handle;
    struct work_totals totals;
    GPtrArray *list; /* that gets the row */
};

/* In this order. */
void collect_calls(struct collection *collection);
void collect_contexts(struct collection *collection);
void collect_work(struct collection *collection);
void collect_commands(struct collection *collection);
void collect_annotations(struct collection *collection);
void collect_thread_times(struct collection *collection);
void collect_stack_use(struct collection *collection);
void collect_schedulers(struct collection *collection);
void collect_timeline(struct collection *collection);
void collect_devices(struct collection *collection);
void collect_agent_findings(struct collection *collection);
void collect_findings(struct collection *collection);
void collect_advice(struct collection *collection);
void collect_scheduler_advice(struct profile *profile);

void collect_regions(struct collection *collection, enum scheduler scheduler,
                     struct scheduler_row *into);
void collect_dag(const struct collection *collection, uint64_t id, const struct region *region,
                 struct region_row *into);

/* A new string, from the kernel's 16 bytes. */
char *thread_name(const char *comm);

extern const char *const time_source_names[TIME_SOURCES];

struct context_row *context_of(struct collection *collection, enum gpu_api api, uint32_t number);

/* The id that users see, or not measured. */
int64_t context_id(enum gpu_api api, uint32_t number);

const struct function *function_numbered(const struct collection *collection, uint16_t number);

typedef void map_visitor(const void *key, const void *value, void *context);

/* Sets *failure to an errno if the map can't be read to its end. */
void map_for_each(const struct bpf_map *map, map_visitor *visit, void *context, int *failure);

/* The same for a table that the agent may have too. */
void table_for_each(struct collection *collection, const struct bpf_map *map, map_visitor *visit,
                    void *context);
