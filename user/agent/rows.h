/* A checked copy of the agent's tables, to be read beside the BPF maps of the same names. */
#pragma once

#include "agent_layouts.h"
#include "probe/tracer.h"

#define FIRST_AGENT_SERIAL 0x40000000

struct agent_rows;

typedef void row_visitor(const void *key, const void *value, void *context);

/* Visits a copy of each row, unchecked. */
void agent_memory_for_each(const volatile struct agent_memory *memory, enum agent_table table,
                           size_t key_size, size_t value_size, row_visitor *visit, void *context);

struct row_checks {
    guint functions;
    u64 now_ns;
    GHashTable *serials; /* by thread id. A thread that the probes know keeps their serial */
    u32 (*outer_tid)(void *context, u32 tid);
    void *context;
};

struct agent_rows *agent_rows_new(const struct bpfprof_bpf *bpf);
void agent_rows_free(struct agent_rows *rows);

/* Returns how many rows made no sense. */
u64 agent_rows_read(struct agent_rows *rows, const volatile struct agent_memory *memory,
                    const struct row_checks *checks);
void agent_rows_add(struct agent_rows *rows, enum agent_table table, const void *key,
                    const void *value);

/* For both, the rows may be null. */
void agent_rows_for_each(const struct agent_rows *rows, const struct bpf_map *map,
                         row_visitor *visit, void *context);
bool find_in_either(const struct agent_rows *rows, const struct bpf_map *map, const void *key,
                    void *value);

bool is_sound_opencl_work(const struct work_key *key);
