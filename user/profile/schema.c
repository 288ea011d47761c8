#include "profile/schema.h"

/* Each takes the struct from ROW. A member's name is its key in the saved profile. */
/* clang-format off */
#define FIELD(type, member, schema) {#member, type, offsetof(struct ROW, member), schema}
#define FIGURE(member) FIELD(FIELD_FIGURE, member, NULL)
#define RATIO(member) FIELD(FIELD_RATIO, member, NULL)
#define TEXT(member) FIELD(FIELD_TEXT, member, NULL)
#define OPTIONAL_TEXT(member) FIELD(FIELD_OPTIONAL_TEXT, member, NULL)
#define LABEL(member) FIELD(FIELD_LABEL, member, NULL)
#define FLAG(member) FIELD(FIELD_FLAG, member, NULL)
#define LIST(member, schema) FIELD(FIELD_LIST, member, &(schema))
#define CAUSE(key, cause) {key, FIELD_FIGURE, offsetof(struct lost, by_cause[cause]), NULL}
#define SCHEMA(...) {sizeof(struct ROW), (const struct field[]){__VA_ARGS__, {0}}}
/* clang-format on */

#define ROW function_row
const struct schema function_schema =
    SCHEMA(TEXT(name), OPTIONAL_TEXT(api), FIGURE(calls), FIGURE(finished_calls),
           FIGURE(open_calls), FIGURE(total_ns), FIGURE(self_ns), FIGURE(wait_ns), FIGURE(child_ns),
           FIGURE(min_ns), FIGURE(max_ns), FIGURE(mean_ns), FIGURE(stddev_ns), FIGURE(p50_ns),
           FIGURE(p99_ns), FLAG(throttled));
#undef ROW

#define ROW thread_row
const struct schema thread_schema =
    SCHEMA(FIGURE(pid), FIGURE(tid), TEXT(name), FIGURE(max_depth), FIGURE(max_stack_bytes),
           FIGURE(steals), FIGURE(failed_steals), LIST(functions, function_schema));
#undef ROW

#define ROW kernel_row
const struct schema kernel_schema =
    SCHEMA(TEXT(name), TEXT(api), LABEL(device), FIGURE(launches), FIGURE(host_ns),
           FIGURE(device_ns), FIGURE(device_min_ns), FIGURE(device_max_ns), FIGURE(timed_launches),
           OPTIONAL_TEXT(device_time_source));
#undef ROW

#define ROW transfer_row
const struct schema transfer_schema = SCHEMA(
    TEXT(api), TEXT(kind), FIGURE(count), FIGURE(blocking_count), FIGURE(bytes), FIGURE(host_ns),
    FIGURE(device_ns), FIGURE(timed_count), OPTIONAL_TEXT(device_time_source));
#undef ROW

#define ROW context_row
const struct schema context_schema =
    SCHEMA(TEXT(api), FIGURE(id), FLAG(whole_life), FIGURE(queues), FIGURE(buffers), FIGURE(images),
           FIGURE(allocated_bytes), FIGURE(live_bytes), FIGURE(peak_bytes),
           LIST(kernels, kernel_schema), LIST(transfers, transfer_schema));
#undef ROW

#define ROW command_row
#define COMMAND_FIELDS                                                                             \
    TEXT(name), TEXT(api), FIGURE(context), LABEL(device), OPTIONAL_TEXT(queue),                   \
        OPTIONAL_TEXT(grid), OPTIONAL_TEXT(block), FIGURE(shared_bytes)
const struct schema shape_schema = SCHEMA(COMMAND_FIELDS, FIGURE(launches));
const struct schema longest_schema =
    SCHEMA(COMMAND_FIELDS, FIGURE(tid), FIGURE(call_index), FIGURE(bytes), FIGURE(duration_ns),
           OPTIONAL_TEXT(time_source));
#undef ROW

#define ROW wait_row
const struct schema wait_schema = SCHEMA(TEXT(api), TEXT(kind), FIGURE(count), FIGURE(total_ns));
#undef ROW

#define ROW range_row
const struct schema range_schema = SCHEMA(TEXT(name), TEXT(kind), FIGURE(depth), FIGURE(count),
                                          FIGURE(total_ns), FIGURE(launches));
#undef ROW

#define ROW timer_row
const struct schema timer_schema = SCHEMA(TEXT(name), FIGURE(count), FIGURE(device_ns));
#undef ROW

#define ROW frame_row
const struct schema frame_schema = SCHEMA(TEXT(name), OPTIONAL_TEXT(object), FIGURE(address));
#undef ROW

#define ROW stack_row
const struct schema stack_schema = SCHEMA(TEXT(function), FIGURE(count), FIGURE(depth),
                                          FLAG(truncated), LIST(frames, frame_schema));
#undef ROW

#define ROW worker_row
const struct schema worker_schema =
    SCHEMA(FIGURE(tid), TEXT(name), FIGURE(steals), FIGURE(failed_steals), FIGURE(cas_ops),
           FIGURE(steal_ns), FIGURE(tasks), FIGURE(migrated_tasks));
#undef ROW

#define ROW steal_row
const struct schema steal_schema = SCHEMA(FIGURE(thief), FIGURE(victim), FIGURE(steals));
#undef ROW

#define ROW bucket_row
const struct schema bucket_schema = SCHEMA(FIGURE(from_ns), FIGURE(below_ns), FIGURE(count));
#undef ROW

#define ROW speedup_row
const struct schema speedup_schema = SCHEMA(FIGURE(cores), RATIO(at_least), RATIO(at_most));
#undef ROW

#define ROW node_row
const struct schema node_schema = SCHEMA(FIGURE(id), FIGURE(tid), FIGURE(start_ns), FIGURE(work_ns),
                                         FIGURE(after), FIGURE(before), FLAG(critical));
#undef ROW

#define TASK_FIELDS                                                                                \
    FIGURE(tasks), FIGURE(migrated_tasks), FIGURE(work_ns), FIGURE(span_ns),                       \
        OPTIONAL_TEXT(span_unknown), RATIO(parallelism), FIGURE(max_spawn_depth),                  \
        FIGURE(max_stack_bytes), LIST(speedups, speedup_schema)

#define ROW region_row
const struct schema region_schema = SCHEMA(
    OPTIONAL_TEXT(site), OPTIONAL_TEXT(object), FIGURE(count), FIGURE(wall_ns), FIGURE(threads),
    RATIO(imbalance), TASK_FIELDS, FIGURE(dag_span_ns), FLAG(dag_is_cut), LIST(dag, node_schema));
#undef ROW

#define ROW scheduler_row
const struct schema scheduler_schema = SCHEMA(
    TEXT(runtime), FIGURE(steals), FIGURE(failed_steals), FIGURE(cas_ops), FIGURE(steal_ns),
    TASK_FIELDS, FIGURE(probe_ns), FIGURE(task_mean_ns), FIGURE(task_p50_ns), FIGURE(task_p99_ns),
    FIGURE(task_max_ns), LIST(task_lengths, bucket_schema), LIST(workers, worker_schema),
    LIST(steal_matrix, steal_schema), LIST(regions, region_schema));
#undef ROW

#define ROW thread_time_row
const struct schema thread_time_schema =
    SCHEMA(FIGURE(tid), TEXT(name), FIGURE(cpu_ns), FIGURE(runnable_ns), FIGURE(blocked_ns),
           FIGURE(voluntary_switches), FIGURE(involuntary_switches), FIGURE(migrations));
#undef ROW

#define ROW finding
const struct schema finding_schema =
    SCHEMA(TEXT(rule), TEXT(severity), TEXT(message), FIGURE(count));
#undef ROW

#define ROW lost
const struct schema lost_schema = SCHEMA(
    FIGURE(total), CAUSE("thread_table_full", LOST_THREAD_TABLE_FULL),
    CAUSE("call_table_full", LOST_CALL_TABLE_FULL), CAUSE("histogram_full", LOST_HISTOGRAM_FULL),
    CAUSE("work_table_full", LOST_WORK_TABLE_FULL),
    CAUSE("capture_table_full", LOST_CAPTURE_TABLE_FULL),
    CAUSE("device_time_table_full", LOST_DEVICE_TIME_TABLE_FULL),
    CAUSE("object_table_full", LOST_OBJECT_TABLE_FULL),
    CAUSE("range_table_full", LOST_RANGE_TABLE_FULL),
    CAUSE("evidence_table_full", LOST_EVIDENCE_TABLE_FULL),
    CAUSE("stack_buffer_full", LOST_STACK_BUFFER_FULL),
    CAUSE("task_table_full", LOST_TASK_TABLE_FULL),
    CAUSE("steal_table_full", LOST_STEAL_TABLE_FULL), CAUSE("too_deep", LOST_TOO_DEEP),
    CAUSE("unwound", LOST_UNWOUND));
#undef ROW

#define ROW profile
const struct schema profile_schema = SCHEMA(
    OPTIONAL_TEXT(program), OPTIONAL_TEXT(host), FIGURE(pid), FIGURE(duration_ns),
    FIGURE(paused_ns), FIGURE(allocation_ns), FIGURE(cpus), FIGURE(hypervisor_steal_ns),
    LIST(functions, function_schema), LIST(threads, thread_schema), LIST(kernels, kernel_schema),
    LIST(transfers, transfer_schema), LIST(contexts, context_schema),
    LIST(launch_shapes, shape_schema), LIST(longest_kernels, longest_schema),
    LIST(longest_transfers, longest_schema), LIST(waits, wait_schema), LIST(ranges, range_schema),
    LIST(gpu_timers, timer_schema), LIST(stacks, stack_schema), LIST(schedulers, scheduler_schema),
    LIST(thread_times, thread_time_schema), LIST(findings, finding_schema),
    FIELD(FIELD_RECORD, lost, &lost_schema));
#undef ROW

static void record_init(const struct schema *schema, void *record)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        if (field->type == FIELD_FIGURE)
            FIELD_OF(int64_t, record, field) = NOT_MEASURED;
        else if (field->type == FIELD_RATIO)
            FIELD_OF(double, record, field) = NOT_MEASURED;
        else if (field->type == FIELD_LIST)
            FIELD_OF(GPtrArray *, record, field) = g_ptr_array_new();
        else if (field->type == FIELD_RECORD)
            record_init(field->schema, &FIELD_OF(char, record, field));
    }
}

static void record_clear(const struct schema *schema, void *record)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        if (field->type == FIELD_TEXT || field->type == FIELD_OPTIONAL_TEXT ||
            field->type == FIELD_LABEL) {
            g_free(FIELD_OF(char *, record, field));
        } else if (field->type == FIELD_RECORD) {
            record_clear(field->schema, &FIELD_OF(char, record, field));
        } else if (field->type == FIELD_LIST) {
            g_autoptr(GPtrArray) list = FIELD_OF(GPtrArray *, record, field);

            for (guint i = 0; i < list->len; i++)
                record_free(field->schema, list->pdata[i]);
        }
    }
}

void *record_new(const struct schema *schema)
{
    void *record = g_malloc0(schema->size);

    record_init(schema, record);
    return record;
}

void record_free(const struct schema *schema, void *record)
{
    if (record)
        record_clear(schema, record);
    g_free(record);
}

void *record_append(GPtrArray *list, const struct schema *schema)
{
    void *record = record_new(schema);

    g_ptr_array_add(list, record);
    return record;
}
