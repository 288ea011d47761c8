/*
 * The files here follow a GPU API's calls. They are compiled for BPF and for the agent, and each
 * of those supplies what is declared below, beside the tables that task_regions.h describes.
 */
#pragma once

#include "map_layouts.h"

/* Variables: `gpu`, a struct gpu_state; `image`, which counts execs; `from_start`. */
ALWAYS_INLINE struct address_key address_key(u64 address);
ALWAYS_INLINE u64 active_clock(void);
ALWAYS_INLINE struct thread_totals *totals_of_thread(u32 serial);

/* What can't be read becomes zeroes. A text gives its size with the terminator, or less than 1. */
ALWAYS_INLINE bool read_target(void *into, u32 size, u64 address);
ALWAYS_INLINE u64 read_word(u64 address);
ALWAYS_INLINE long read_text(void *into, u32 size, u64 address);

/* The table `allocated_blocks` takes a struct block_key. */
ALWAYS_INLINE const u32 *side_of_block_holding(u64 address);
ALWAYS_INLINE bool is_on_heap_or_stack(u64 address);

/* Ask the vendor about an object, and return its context, or 0 if the vendor does not tell. */
SUBROUTINE u64 inspect_queue(u64 handle, struct gpu_object *queue);
ALWAYS_INLINE u64 inspect_memory(u64 handle, struct gpu_object *memory);
ALWAYS_INLINE void name_device_of(const struct gpu_object *queue);
/* The address of the name, or 0. */
SUBROUTINE u64 name_inside_object(u64 handle, u32 type);
ALWAYS_INLINE void note_argument(const struct command *command);

/* For what times the work: a command is about to be sent, has returned, or was waited for. */
ALWAYS_INLINE void note_sending(struct command *command, struct gpu_object *opencl_queue);
ALWAYS_INLINE void note_return(const struct command *command, bool failed);
ALWAYS_INLINE void note_empty_queue(struct gpu_object *queue, u32 thread);
