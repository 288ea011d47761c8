#include "profile/schema.h"

/* Each takes the struct from ROW. A member's name is its key in the saved profile. */
/* NOLINTBEGIN(bugprone-macro-parentheses) */
/* clang-format off */
#define FIELD(type, member, schema) {#member, type, offsetof(struct ROW, member), schema}
#define FIGURE(member) FIELD(FIELD_FIGURE, member, NULL)
#define RATIO(member) FIELD(FIELD_RATIO, member, NULL)
#define TEXT(member) FIELD(FIELD_TEXT, member, NULL)
#define OPTIONAL_TEXT(member) FIELD(FIELD_OPTIONAL_TEXT, member, NULL)
#define LABEL(member) FIELD(FIELD_LABEL, member, NULL)
#define FLAG(member) FIELD(FIELD_FLAG, member, NULL)
#define LIST(member, schema) FIELD(FIELD_LIST, member, &(schema))
#define FIELD_IN(type, key, member) {key, type, offsetof(struct ROW, member), NULL}
#define FIGURE_IN(group, member) FIELD_IN(FIELD_FIGURE, #member, group.member)
#define CAUSE(key, cause) {key, FIELD_FIGURE, offsetof(struct lost, by_cause[cause]), NULL}
#define SCHEMA(...) {sizeof(struct ROW), (const struct field[]){__VA_ARGS__, {0}}}
/* clang-format on */

/* The members of these two structs are keys of the row that has them. */
#define TIME_FIELDS                                                                                \
    FIGURE_IN(time, total_ns), FIGURE_IN(time, self_ns), FIGURE_IN(time, wait_ns),                 \
        FIGURE_IN(time, child_ns), FIGURE_IN(time, blocked_ns), FIGURE_IN(time, runnable_ns),      \
        FIGURE_IN(time, cpu_ns)
#define DURATION_FIELDS(in, count_key)                                                             \
    FIELD_IN(FIELD_FIGURE, count_key, in.count), FIGURE_IN(in, min_ns), FIGURE_IN(in, max_ns),     \
        FIGURE_IN(in, mean_ns), FIGURE_IN(in, stddev_ns), FIGURE_IN(in, p50_ns),                   \
        FIGURE_IN(in, p90_ns), FIGURE_IN(in, p99_ns), FIGURE_IN(in, sum_ns),                       \
        FIELD_IN(FIELD_OPTIONAL_TEXT, "sum_of_squares", in.sum_of_squares),                        \
        FIELD_IN(FIELD_NUMBERS, "histogram", in.histogram)
/* NOLINTEND(bugprone-macro-parentheses) */

#define ROW function_row
const struct schema function_schema =
    SCHEMA(TEXT(name), OPTIONAL_TEXT(api), OPTIONAL_TEXT(object), FIGURE(calls), FIGURE(open_calls),
           FIGURE(unwound_calls), TIME_FIELDS, FLAG(recursive), FLAG(throttled),
           DURATION_FIELDS(finished, "finished_calls"));
#undef ROW

#define ROW call_row
const struct schema call_schema =
    SCHEMA(TEXT(name), FIGURE(depth), FIGURE(calls), FIGURE(open_calls), TIME_FIELDS,
           FLAG(recursive), FLAG(throttled));
#undef ROW

#define ROW depth_row
const struct schema depth_schema = SCHEMA(FIGURE(depth), FIGURE(calls));
#undef ROW

#define ROW step_row
const struct schema step_schema = SCHEMA(TEXT(name), FIGURE(times));
#undef ROW

#define ROW thread_row
const struct schema thread_schema =
    SCHEMA(FIGURE(process), FIGURE(pid), FIGURE(tid), TEXT(name), FIGURE(max_depth),
           FIGURE(max_stack_bytes), FIGURE(touched_stack_bytes), FIGURE(stack_limit_bytes),
           FIGURE(steals), FIGURE(failed_steals), LIST(functions, function_schema),
           LIST(tree, call_schema), LIST(depths, depth_schema), LIST(deepest_path, step_schema));
#undef ROW

#define ROW tick_call_row
const struct schema tick_call_schema =
    SCHEMA(TEXT(name), FIGURE(depth), FIGURE(offset_ns), FIGURE(total_ns), FIGURE(calls));
#undef ROW

#define ROW slow_tick_row
const struct schema slow_tick_schema = SCHEMA(FIGURE(tid), FIGURE(start_ns), FIGURE(duration_ns),
                                              FLAG(is_cut), LIST(calls, tick_call_schema));
#undef ROW

#define ROW tick_function_row
const struct schema tick_function_schema =
    SCHEMA(TEXT(name), FIGURE(calls), FIGURE(total_ns), RATIO(calls_per_tick), FIGURE(ns_per_tick),
           FLAG(throttled));
#undef ROW

#define ROW ticks
const struct schema ticks_schema =
    SCHEMA(OPTIONAL_TEXT(function), RATIO(per_second), FIGURE(budget_ns), FIGURE(over_budget),
           DURATION_FIELDS(lengths, "count"), LIST(functions, tick_function_schema),
           LIST(slowest, slow_tick_schema));
#undef ROW

#define ROW kernel_row
const struct schema kernel_schema = SCHEMA(
    TEXT(name), TEXT(api), LABEL(device), FIGURE(launches), FIGURE(host_ns), FIGURE(device_ns),
    FIGURE(device_min_ns), FIGURE(device_max_ns), FIGURE(timed_launches), FIGURE(start_delay_ns),
    FIGURE(max_start_delay_ns), OPTIONAL_TEXT(device_time_source), FLAG(throttled));
#undef ROW

#define ROW transfer_row
const struct schema transfer_schema = SCHEMA(
    TEXT(api), TEXT(kind), FIGURE(count), FIGURE(blocking_count), FIGURE(bytes), FIGURE(host_ns),
    FIGURE(device_ns), FIGURE(timed_count), OPTIONAL_TEXT(device_time_source), FLAG(throttled));
#undef ROW

#define ROW device_row
const struct schema device_schema =
    SCHEMA(FIGURE(process), TEXT(api), LABEL(device), FIGURE(busy_ns), FIGURE(idle_ns),
           FIGURE(idle_gaps), FIGURE(longest_idle_ns));
#undef ROW

#define ROW event_row
const struct schema event_schema =
    SCHEMA(TEXT(kind), TEXT(name), LABEL(device), FIGURE(pid), FIGURE(tid), FIGURE(start_ns),
           FIGURE(duration_ns), FIGURE(command));
#undef ROW

#define ROW timeline
const struct schema timeline_schema =
    SCHEMA(FIGURE(capacity), FIGURE(dropped), LIST(events, event_schema));
#undef ROW

#define ROW context_row
const struct schema context_schema =
    SCHEMA(FIGURE(process), TEXT(api), FIGURE(id), FLAG(whole_life), FIGURE(queues),
           FIGURE(buffers), FIGURE(images), FIGURE(allocated_bytes), FIGURE(live_bytes),
           FIGURE(peak_bytes), LIST(kernels, kernel_schema), LIST(transfers, transfer_schema));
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

struct only_durations {
    struct duration_figures of;
};

#define ROW only_durations
static const struct schema durations_schema = SCHEMA(DURATION_FIELDS(of, "count"));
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
const struct schema scheduler_schema =
    SCHEMA(TEXT(runtime), FIGURE(steals), FIGURE(failed_steals), FIGURE(cas_ops), FIGURE(steal_ns),
           TASK_FIELDS, FIGURE(probe_ns), FLAG(throttled),
           FIELD(FIELD_RECORD, task_lengths, &durations_schema), LIST(workers, worker_schema),
           LIST(steal_matrix, steal_schema), LIST(regions, region_schema));
#undef ROW

#define ROW thread_time_row
const struct schema thread_time_schema =
    SCHEMA(FIGURE(tid), TEXT(name), FIGURE(cpu_ns), FIGURE(runnable_ns), FIGURE(blocked_ns),
           FIGURE(voluntary_switches), FIGURE(involuntary_switches), FIGURE(migrations));
#undef ROW

#define ROW process_row
const struct schema process_schema =
    SCHEMA(OPTIONAL_TEXT(program), OPTIONAL_TEXT(host), FIGURE(pid), FIGURE(rank),
           FIGURE(duration_ns), FIGURE(cpu_ns), FIGURE(calls), FIGURE(call_ns), FIGURE(wait_ns),
           FIGURE(launches), FIGURE(device_ns), FIGURE(steals), FLAG(throttled));
#undef ROW

#define ROW finding
const struct schema finding_schema =
    SCHEMA(TEXT(rule), TEXT(severity), TEXT(message), FIGURE(count));
#undef ROW

#define ROW lost
const struct schema lost_schema = SCHEMA(
    FIGURE(total), CAUSE("thread_table_full", LOST_THREAD_TABLE_FULL),
    CAUSE("call_table_full", LOST_CALL_TABLE_FULL), CAUSE("path_table_full", LOST_PATH_TABLE_FULL),
    CAUSE("tick_buffer_full", LOST_TICK_BUFFER_FULL), CAUSE("histogram_full", LOST_HISTOGRAM_FULL),
    CAUSE("work_table_full", LOST_WORK_TABLE_FULL),
    CAUSE("capture_table_full", LOST_CAPTURE_TABLE_FULL),
    CAUSE("device_time_table_full", LOST_DEVICE_TIME_TABLE_FULL),
    CAUSE("object_table_full", LOST_OBJECT_TABLE_FULL),
    CAUSE("range_table_full", LOST_RANGE_TABLE_FULL),
    CAUSE("evidence_table_full", LOST_EVIDENCE_TABLE_FULL),
    CAUSE("stack_buffer_full", LOST_STACK_BUFFER_FULL),
    CAUSE("task_table_full", LOST_TASK_TABLE_FULL),
    CAUSE("steal_table_full", LOST_STEAL_TABLE_FULL), CAUSE("event_log_full", LOST_EVENT_LOG_FULL),
    CAUSE("agent_nonsense", LOST_AGENT_NONSENSE), CAUSE("too_deep", LOST_TOO_DEEP),
    CAUSE("unwound", LOST_UNWOUND));
#undef ROW

#define ROW profile
const struct schema profile_schema = SCHEMA(
    OPTIONAL_TEXT(program), OPTIONAL_TEXT(host), FIGURE(pid), FIGURE(rank), FIGURE(duration_ns),
    FIGURE(paused_ns), FIGURE(allocation_ns), FIGURE(overhead_ns), FIGURE(cpus),
    FIGURE(hypervisor_steal_ns), LIST(processes, process_schema), LIST(functions, function_schema),
    LIST(threads, thread_schema), LIST(kernels, kernel_schema), LIST(transfers, transfer_schema),
    LIST(devices, device_schema), LIST(contexts, context_schema), LIST(launch_shapes, shape_schema),
    LIST(longest_kernels, longest_schema), LIST(longest_transfers, longest_schema),
    LIST(waits, wait_schema), LIST(ranges, range_schema), LIST(gpu_timers, timer_schema),
    LIST(stacks, stack_schema), LIST(schedulers, scheduler_schema),
    LIST(thread_times, thread_time_schema), FIELD(FIELD_OPTIONAL_RECORD, ticks, &ticks_schema),
    FIELD(FIELD_OPTIONAL_RECORD, timeline, &timeline_schema), LIST(findings, finding_schema),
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
        } else if (field->type == FIELD_OPTIONAL_RECORD) {
            record_free(field->schema, FIELD_OF(void *, record, field));
        } else if (field->type == FIELD_NUMBERS) {
            g_clear_pointer(&FIELD_OF(GArray *, record, field), g_array_unref);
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
