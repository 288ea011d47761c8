/* Moves the rows of ended threads out of the kernel's tables, which then need room only for the
 * live. */
#pragma once

#include "collect/collection.h"

/* Does nothing until enough threads have ended to be worth a walk through the tables. */
void spill_ended_threads(struct tracer *tracer);

/* The two halves of map_for_each(). */
void kernel_rows_for_each(const struct bpf_map *map, map_visitor *visit, void *context,
                          int *failure);
void spill_for_each(const struct bpf_map *map, map_visitor *visit, void *context);

/* Call before the tracer is freed. */
void spill_forget(const struct tracer *tracer);
