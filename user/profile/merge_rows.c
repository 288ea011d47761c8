#include "profile/merge_rows.h"

#include "profile/statistics.h"

/* Each takes the rows `a` and `b`. NOLINTBEGIN(bugprone-macro-parentheses) */
#define ADD(member) (a->member = add_figures(a->member, b->member))
#define ADD_KNOWN(member) (a->member = add_known(a->member, b->member))
#define KEEP_MOST(member) (a->member = MAX(a->member, b->member))
/* clang-format off */
#define RULE(name, ...)                                                                            \
    const struct row_rule name##_rule = {&name##_schema, (const char *[]){__VA_ARGS__, NULL},      \
                                         combine_##name}
/* clang-format on */
/* NOLINTEND(bugprone-macro-parentheses) */

int64_t add_known(int64_t a, int64_t b)
{
    return a < 0 || b < 0 ? MAX(a, b) : add_figures(a, b);
}

void keep_common_text(char **into, const char *from)
{
    if (g_strcmp0(*into, from) != 0)
        g_clear_pointer(into, g_free);
}

void keep_common_figure(int64_t *into, int64_t from)
{
    if (*into != from)
        *into = NOT_MEASURED;
}

static void append_identity(GString *out, const struct schema *schema, const char *const *keys,
                            const void *row)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        if (keys && !g_strv_contains(keys, field->key))
            continue;
        if (field->type == FIELD_FIGURE) {
            g_string_append_printf(out, "%" G_GINT64_FORMAT ",", FIELD_OF(int64_t, row, field));
        } else if (field->type == FIELD_LIST) {
            const GPtrArray *list = FIELD_OF(GPtrArray *, row, field);

            for (guint i = 0; i < list->len; i++)
                append_identity(out, field->schema, NULL, list->pdata[i]);
        } else {
            /* No UTF-8 has this byte. */
            g_string_append(g_string_append(out, FIELD_OF(char *, row, field) ?: ""), "\xff");
        }
    }
}

char *row_identity(const struct row_rule *rule, const void *owner, const void *row)
{
    GString *identity = g_string_new(NULL);

    g_string_printf(identity, "%p ", owner);
    append_identity(identity, rule->schema, rule->identity, row);
    return g_string_free(identity, false);
}

static void combine_function(void *into, void *from)
{
    struct function_row *a = into, *b = from;

    ADD(calls);
    ADD(open_calls);
    ADD(unwound_calls);
    ADD(time.total_ns);
    ADD(time.self_ns);
    ADD(time.wait_ns);
    ADD(time.child_ns);
    ADD(time.blocked_ns);
    ADD(time.runnable_ns);
    ADD(time.cpu_ns);
    a->recursive |= b->recursive;
    a->throttled |= b->throttled;
    combine_durations(&a->finished, &b->finished);
}
RULE(function, "name");

/* Also where one side has none, since the sum then no longer covers every command. */
static void combine_sources(char **into, const char *from)
{
    if (g_strcmp0(*into, from) != 0) {
        g_free(*into);
        *into = g_strdup("mixed");
    }
}

static void combine_kernel(void *into, void *from)
{
    struct kernel_row *a = into, *b = from;

    /* These describe the timed launches, so a side that has none has no say. */
    if (a->device_ns < 0) {
        a->device_min_ns = b->device_min_ns;
        a->device_max_ns = b->device_max_ns;
        a->start_delay_ns = b->start_delay_ns;
        a->max_start_delay_ns = b->max_start_delay_ns;
    } else if (b->device_ns >= 0) {
        a->device_min_ns = MIN(a->device_min_ns, b->device_min_ns);
        a->device_max_ns =
            a->device_min_ns < 0 ? NOT_MEASURED : MAX(a->device_max_ns, b->device_max_ns);
        a->max_start_delay_ns = ADD(start_delay_ns) < 0
                                    ? NOT_MEASURED
                                    : MAX(a->max_start_delay_ns, b->max_start_delay_ns);
    }
    ADD(launches);
    ADD(host_ns);
    ADD_KNOWN(device_ns);
    ADD_KNOWN(timed_launches);
    combine_sources(&a->device_time_source, b->device_time_source);
    a->throttled |= b->throttled;
}
RULE(kernel, "name", "api", "device");

static void combine_transfer(void *into, void *from)
{
    struct transfer_row *a = into, *b = from;

    ADD(count);
    ADD(blocking_count);
    ADD(bytes);
    ADD(host_ns);
    ADD_KNOWN(device_ns);
    ADD_KNOWN(timed_count);
    combine_sources(&a->device_time_source, b->device_time_source);
    a->throttled |= b->throttled;
}
RULE(transfer, "api", "kind");

static void combine_shape(void *into, void *from)
{
    struct command_row *a = into, *b = from;

    ADD(launches);
    keep_common_text(&a->queue, b->queue);
    keep_common_figure(&a->context, b->context);
}
RULE(shape, "name", "api", "device", "grid", "block", "shared_bytes");

static void combine_wait(void *into, void *from)
{
    struct wait_row *a = into, *b = from;

    ADD(count);
    ADD(total_ns);
}
RULE(wait, "api", "kind");

static void combine_range(void *into, void *from)
{
    struct range_row *a = into, *b = from;

    ADD(count);
    ADD(total_ns);
    ADD(launches);
}
RULE(range, "name", "kind");

static void combine_timer(void *into, void *from)
{
    struct timer_row *a = into, *b = from;

    ADD(count);
    ADD(device_ns);
}
RULE(timer, "name");

static void combine_stack(void *into, void *from)
{
    struct stack_row *a = into, *b = from;

    ADD(count);
}
RULE(stack, "function", "depth", "frames");

/* The first one's DAG stands for all, as it does within a process. */
static void combine_region(void *into, void *from)
{
    struct region_row *a = into, *b = from;
    double team_ns =
        (double)a->work_ns / (1 - a->imbalance) + (double)b->work_ns / (1 - b->imbalance);
    bool has_imbalance =
        MIN(a->imbalance, b->imbalance) >= 0 && MAX(a->imbalance, b->imbalance) < 1;

    ADD(count);
    ADD(wall_ns);
    ADD(work_ns);
    ADD(span_ns);
    ADD(tasks);
    ADD(migrated_tasks);
    KEEP_MOST(threads);
    KEEP_MOST(max_spawn_depth);
    KEEP_MOST(max_stack_bytes);
    a->imbalance = has_imbalance && a->work_ns > 0
                       ? ratio_of(MAX(1 - (double)a->work_ns / team_ns, 0))
                       : NOT_MEASURED;
}
RULE(region, "site", "object", "span_unknown");

static void combine_scheduler(void *into, void *from)
{
    struct scheduler_row *a = into, *b = from;

    ADD(steals);
    ADD(failed_steals);
    ADD(cas_ops);
    ADD(steal_ns);
    ADD(tasks);
    ADD(migrated_tasks);
    ADD(work_ns);
    ADD(span_ns);
    ADD(probe_ns);
    KEEP_MOST(max_spawn_depth);
    KEEP_MOST(max_stack_bytes);
    a->throttled |= b->throttled;
    if (!a->span_unknown)
        a->span_unknown = g_steal_pointer(&b->span_unknown);
    combine_durations(&a->task_lengths, &b->task_lengths);
}
RULE(scheduler, "runtime");

static void combine_tick_function(void *into, void *from)
{
    struct tick_function_row *a = into, *b = from;

    ADD(calls);
    ADD(total_ns);
    a->throttled |= b->throttled;
}
RULE(tick_function, "name");
