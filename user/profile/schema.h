/* Describes the model's structs, so that making, freeing, saving and loading are written once. */
#pragma once

#include "profile/profile.h"

enum field_type {
    FIELD_FIGURE,
    FIELD_RATIO, /* a double */
    FIELD_TEXT,
    FIELD_OPTIONAL_TEXT,
    FIELD_LABEL, /* optional text, saved as a number if it is one */
    FIELD_FLAG,
    FIELD_NUMBERS, /* a GArray of int64_t, or null */
    FIELD_RECORD,
    FIELD_OPTIONAL_RECORD, /* a pointer */
    FIELD_LIST,
};

struct field {
    const char *key; /* null ends the fields */
    enum field_type type;
    size_t offset;
    const struct schema *schema; /* of a record, or of a list's rows */
};

struct schema {
    size_t size;
    const struct field *fields;
};

extern const struct schema profile_schema, function_schema, thread_schema, kernel_schema,
    transfer_schema, scheduler_schema, finding_schema, lost_schema, context_schema, shape_schema,
    longest_schema, wait_schema, range_schema, timer_schema, stack_schema, frame_schema,
    worker_schema, steal_schema, call_schema, depth_schema, step_schema, tick_call_schema,
    slow_tick_schema, tick_function_schema, ticks_schema, device_schema, event_schema,
    timeline_schema, speedup_schema, node_schema, region_schema, thread_time_schema, process_schema;

#define FIELD_OF(type, record, field) G_STRUCT_MEMBER(type, record, (field)->offset)

/* Every figure starts as not measured. */
void *record_new(const struct schema *schema);
void record_free(const struct schema *schema, void *record);

/* Adds a new row to a list, which owns it. */
void *record_append(GPtrArray *list, const struct schema *schema);
