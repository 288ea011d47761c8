/* ROCTx ranges and marks: the program's own names for what it is doing. */
#pragma once

#include "gpu/arguments.h"
#include "gpu/kernel_names.h"

#define STARTED_RANGES (~0ULL) /* in place of a thread: any thread may stop one */

TABLE(ranges, struct range_key, struct range_totals, 65536);
/* The key's path is a nested range's depth, or a started one's id. */
TABLE(open_ranges, struct range_key, struct open_range, 65536);

/* Returns the path. */
SUBROUTINE u64 count_range(u32 thread, u64 parent, u64 name_address, u32 kind)
{
    u64 name = keep_name(name_address);
    struct range_key key = {((parent + kind + 1) * 0x9e3779b97f4a7c15 ^ name) | 1, thread};
    struct range_totals *totals = find_or_add(&ranges, &key, LOST_RANGE_TABLE_FULL);

    if (totals) {
        totals->name = name;
        totals->parent = parent;
        totals->kind = kind;
        totals->count += !is_paused();
    }
    return key.path;
}

ALWAYS_INLINE bool begin_range(struct range_key key, u64 path, u64 parent)
{
    struct open_range *range = find_or_add(&open_ranges, &key, LOST_RANGE_TABLE_FULL);

    if (range)
        *range = (struct open_range){path, parent, active_clock()};
    return range;
}

/* Returns the path around it, or the given one if it is not open. */
ALWAYS_INLINE u64 end_range(struct range_key key, u32 thread, u64 current_path)
{
    struct open_range *range = find_row(&open_ranges, &key);

    if (!range)
        return current_path;

    struct range_key row = {range->path, thread};
    struct range_totals *totals = find_or_add(&ranges, &row, LOST_RANGE_TABLE_FULL);
    u64 parent = range->parent;

    if (totals)
        totals->total_ns += active_clock() - range->start_ns;
    remove_row(&open_ranges, &key);
    return parent;
}

SUBROUTINE int note_range(const struct command *command, struct thread_history *history)
{
    if (!command || !history)
        return 0;

    u64 subject = ARGUMENT(command, subject), around = history->range_path, path;
    u32 thread = command->thread;

    switch (command->call.role) {
    case ROLE_PUSH_RANGE:
        path = count_range(thread, around, subject, RANGE_NESTED);
        if (begin_range((struct range_key){++history->range_depth, thread}, path, around))
            history->range_path = path;
        break;
    case ROLE_POP_RANGE:
        /* With none open, it ends one from before the attach. */
        if (history->range_depth)
            history->range_path =
                end_range((struct range_key){history->range_depth--, thread}, thread, around);
        break;
    case ROLE_START_RANGE:
        path = count_range(thread, 0, subject, RANGE_STARTED);
        begin_range((struct range_key){command->result, STARTED_RANGES}, path, 0);
        break;
    case ROLE_STOP_RANGE:
        end_range((struct range_key){subject, STARTED_RANGES}, thread, 0);
        break;
    default:
        count_range(thread, around, subject, RANGE_MARK);
    }
    return 0;
}

ALWAYS_INLINE void credit_range(const struct thread_history *history, u32 thread)
{
    struct range_key key = {history->range_path, thread};
    struct range_totals *totals = key.path ? find_row(&ranges, &key) : 0;

    if (totals)
        totals->launches++;
}
