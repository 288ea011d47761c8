#include "probe/table_sizes.h"

#include "probe/skeleton.h"

#define TICK_BUFFER_SIZE (4 << 20)
#define STACK_BUFFER_SIZE (64 << 20)
#define MAX_QUEUED_GOMP_TASKS 32768

struct limit {
    struct bpf_map *map;
    uint32_t rows;
};

/* The list ends with a null map. */
static void apply(const struct limit *limit)
{
    for (; limit->map; limit++)
        bpf_map__set_max_entries(limit->map, MIN(limit->rows, bpf_map__max_entries(limit->map)));
}

#define LIMIT(name, rows) ((struct limit){bpf->maps.name, rows})
#define APPLY(...) apply((const struct limit[]){__VA_ARGS__, {0}})

/* For trying out what happens when they are full. */
static void limit_all(const struct bpfprof_bpf *bpf, const char *rows_text)
{
    struct bpf_map *map;
    guint64 rows;

    if (rows_text && g_ascii_string_to_unsigned(rows_text, 10, 1, G_MAXUINT32, &rows, NULL))
        for (map = NULL; (map = bpf_object__next_map(bpf->obj, map));)
            if (bpf_map__type(map) == BPF_MAP_TYPE_HASH)
                APPLY({map, rows});
}

void size_tables(const struct bpfprof_bpf *bpf, const struct tracer_options *options)
{
    if (!options->trace_tasks)
        APPLY(LIMIT(regions, 1), LIMIT(region_rows, 1), LIMIT(drawn_sites, 1), LIMIT(nodes, 1),
              LIMIT(groups, 1), LIMIT(task_frames, 1), LIMIT(task_lengths, 1),
              LIMIT(tickets, MAX_QUEUED_GOMP_TASKS));
    if (!options->time_functions)
        APPLY(LIMIT(other_stacks, 1), LIMIT(return_sites, 1), LIMIT(open_ticks, 1),
              LIMIT(frames, 32768));
    if (options->is_modest)
        APPLY(LIMIT(call_stats, 65536), LIMIT(call_paths, 65536), LIMIT(histograms, 131072),
              LIMIT(work_totals, 65536), LIMIT(handles, 65536), LIMIT(names, 65536),
              LIMIT(objects, 131072), LIMIT(thread_totals, 32768), LIMIT(thread_times, 32768),
              LIMIT(contexts, 16384), LIMIT(evidence, 32768), LIMIT(open_ranges, 16384));
    if (options->take_stack)
        bpf_map__set_max_entries(bpf->maps.stack_samples, STACK_BUFFER_SIZE);
    if (options->keep_ticks)
        bpf_map__set_max_entries(bpf->maps.slow_ticks, TICK_BUFFER_SIZE);
    limit_all(bpf, getenv("BPFPROF_TABLE_ROWS"));
}
