#include "profile/one_run.h"

#include "profile/merge.h"
#include "profile/schema.h"

static void *record_copy(const struct schema *schema, const void *record);

/* Takes a copy of a record's bytes, which still shares what they point to. */
static void copy_parts(const struct schema *schema, void *record)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        void **slot = &FIELD_OF(void *, record, field);

        if (field->type == FIELD_TEXT || field->type == FIELD_OPTIONAL_TEXT ||
            field->type == FIELD_LABEL) {
            *slot = g_strdup(*slot);
        } else if (field->type == FIELD_RECORD) {
            copy_parts(field->schema, slot);
        } else if (field->type == FIELD_OPTIONAL_RECORD && *slot) {
            *slot = record_copy(field->schema, *slot);
        } else if (field->type == FIELD_NUMBERS && *slot) {
            *slot = g_array_copy(*slot);
        } else if (field->type == FIELD_LIST) {
            const GPtrArray *rows = *slot;

            *slot = g_ptr_array_sized_new(rows->len);
            for (guint i = 0; i < rows->len; i++)
                g_ptr_array_add(*slot, record_copy(field->schema, rows->pdata[i]));
        }
    }
}

static void *record_copy(const struct schema *schema, const void *record)
{
    void *copy = g_memdup2(record, schema->size);

    copy_parts(schema, copy);
    return copy;
}

struct profile *profile_copy(const struct profile *profile)
{
    return record_copy(&profile_schema, profile);
}

void profile_delay(struct profile *profile, int64_t ns)
{
    if (profile->ticks)
        FOR_EACH_ROW(slow_tick_row, tick, profile->ticks->slowest)
            tick->start_ns = add_figures(tick->start_ns, ns);
    if (profile->timeline)
        FOR_EACH_ROW(event_row, event, profile->timeline->events)
            event->start_ns = add_figures(event->start_ns, ns);
}

static int earliest_first(const void *left, const void *right)
{
    const struct event_row *a = *(void *const *)left, *b = *(void *const *)right;

    return larger_first(b->start_ns, a->start_ns);
}

/* Takes the second. */
static void add_timeline(struct timeline *sum, struct timeline *timeline)
{
    sum->capacity = MAX(sum->capacity, timeline->capacity);
    sum->dropped = add_figures(sum->dropped, timeline->dropped);
    g_ptr_array_extend(sum->events, timeline->events, NULL, NULL);
    g_ptr_array_set_size(timeline->events, 0);
    record_free(&timeline_schema, timeline);
}

static void keep_newest(struct timeline *timeline)
{
    GPtrArray *events = timeline->events;
    guint excess = (guint)MAX(events->len - timeline->capacity, 0);

    g_ptr_array_sort(events, earliest_first);
    for (guint i = 0; i < excess; i++)
        record_free(&event_schema, events->pdata[i]);
    g_ptr_array_remove_range(events, 0, excess);
    timeline->dropped = add_figures(timeline->dropped, excess);
}

struct profile *profile_of_run(GPtrArray *profiles)
{
    struct merge *merge = merge_new();
    struct timeline *timeline = NULL;

    FOR_EACH_ROW(profile, profile, profiles) {
        if (timeline && profile->timeline)
            add_timeline(timeline, g_steal_pointer(&profile->timeline));
        else if (profile->timeline)
            timeline = g_steal_pointer(&profile->timeline);
        /* It refuses only a process that it has already. */
        merge_add(merge, profile, NULL);
    }
    g_free(g_ptr_array_steal(profiles, NULL));

    struct profile *sum = merge_finish(merge);

    if (timeline)
        keep_newest(timeline);
    sum->timeline = timeline;
    return sum;
}
