/* The log of events, a device's use, and the joining of HIP's records, against brute force. */
#include "unit.h"

#include "command_types.h"
#include "events/hip_join.h"
#include "events/reader.h"

static void a_reader_gets_each_event_once_or_counts_it_missed(void **state)
{
    struct event slots[16] = {0}, event;
    u64 logged = 0, read = 0, last = 0;
    struct reader reader = {slots, &logged, G_N_ELEMENTS(slots)};

    for (int round = 0; round < 1000; round++) {
        for (int burst = g_random_int_range(0, 40); burst--; logged++)
            event_write(&slots[logged % 16], logged, EVENT_CALL, 0, 0, logged + 1, 0, 0, NULL);
        for (; reader_next(&reader, logged, true, &event); read++) {
            assert_true(event.start_ns > last && event.start_ns + 16 > logged);
            last = event.start_ns;
        }
        assert_int_equal(read + reader.missed, logged);
    }
    slots[logged++ % 16].sequence = 0;
    assert_false(reader_next(&reader, logged, true, &event));
    assert_int_equal(reader.next, logged - 1);
}

static void device_use_is_the_union_of_its_intervals(void **state)
{
    for (int round = 0; round < 200; round++) {
        struct device_use *use = g_new0(struct device_use, 1);
        struct device_figures truth = {0};
        bool is_busy[1100] = {0};

        for (int count = g_random_int_range(1, 80); count--;) {
            const int start = g_random_int_range(1, 1000), length = g_random_int_range(1, 30);

            device_use_add(use, start, start + length);
            memset(is_busy + start, true, length);
        }
        for (u64 ns = 0; ns < sizeof(is_busy); ns++) {
            const u64 gap = truth.end_ns ? ns - truth.end_ns : 0;

            if (!is_busy[ns])
                continue;
            truth = (struct device_figures){truth.busy_ns + 1, truth.idle_ns + gap,
                                            truth.idle_gaps + (gap > 0),
                                            MAX(truth.longest_idle_ns, gap), ns + 1};
        }

        const struct device_figures figures = device_use_so_far(use);

        assert_memory_equal(&figures, &truth, sizeof(truth));
        g_free(use);
    }
}

static void device_use_keeps_its_sums_past_its_bound(void **state)
{
    struct device_use *use = g_new0(struct device_use, 1);
    const u64 count = 3ULL * MOST_OPEN_STRETCHES;

    for (u64 i = 1; i <= count; i++)
        device_use_add(use, 10 * i, 10 * i + 3);
    assert_int_equal(device_use_so_far(use).busy_ns, 3 * count);
    assert_int_equal(device_use_so_far(use).idle_gaps, count - 1);
    assert_true(use->count < MOST_OPEN_STRETCHES && !use->is_incomplete);
    device_use_add(use, 5, 6);
    assert_true(use->is_incomplete);
    g_free(use);
}

#define STREAMS 4
#define DEVICES 2
#define NAMES 3
#define NAME(index) (100 + (index))

struct simulation {
    struct hip_join *join;
    u64 now_ns, stream_ends[STREAMS];
    GQueue records[STREAMS];
    u64 sums[DEVICES][NAMES], delays;
};

static void ask_for_record(const struct simulation *s, u64 ns)
{
    hip_join_take(s->join, &(struct event){0, ns, ns, 0, 7, HIP_DISPATCH, EVENT_ACCEPTED});
}

static void launch(struct simulation *s, u32 stream)
{
    const u32 name = g_random_int_range(0, NAMES), device = stream % DEVICES;
    const u64 now = s->now_ns += 10, start = MAX(now + 5, s->stream_ends[stream]);
    const struct work work = {{NAME(name), device + 1, .api = API_HIP, WORK_HIP_STUB, true},
                              {0x1000 + stream},
                              .called_ns = now,
                              .tid = 7};
    /* The driver numbers the devices the other way round. */
    const struct event record = {.start_ns = start,
                                 s->stream_ends[stream] = start + g_random_int_range(1, 90),
                                 .code = CL_COMMAND_NDRANGE_KERNEL,
                                 EVENT_RECORDED,
                                 .work = {{NAME(name), 9 - device}, {stream}}};

    g_queue_push_tail(&s->records[stream], g_memdup2(&record, sizeof(record)));
    if (s->join->stopped_ns)
        return;
    hip_join_take(s->join, &(struct event){0, now, now, 0, 7, true, EVENT_SENT, .work = work});
    hip_join_take(s->join, &(struct event){0, now + 2, now + 2, 0, 7, 0, EVENT_RETURNED});
    /* As HIP 6 does: more than once in the call, and again after it. */
    for (int again = g_random_int_range(0, 3); again >= 0; again--)
        ask_for_record(s, now + 1);
    ask_for_record(s, now + 3);
    s->sums[device][name] += record.end_ns - start;
    s->delays += start - now;
}

static void flush(struct simulation *s, u32 stream)
{
    for (struct event *record; (record = g_queue_pop_head(&s->records[stream])); g_free(record))
        hip_join_take(s->join, record);
}

static void take_random_steps(struct simulation *s, int steps)
{
    while (steps--)
        (g_random_int_range(0, 20) ? launch : flush)(s, g_random_int_range(0, STREAMS));
}

static void join_random_records(u32 streams_known, int steps, int steps_after_stop)
{
    const struct process process = {.modules = g_ptr_array_new()};
    struct history *history = history_new(false);
    struct simulation s = {hip_join_new(RECORDS_RIGHT_FOR_GRAPHS, &process, history)};
    GHashTableIter each;
    void *identity, *value;

    for (u32 stream = 0; stream < streams_known; stream++) {
        launch(&s, stream);
        flush(&s, stream);
    }
    take_random_steps(&s, steps);
    s.join->stopped_ns = steps_after_stop ? s.now_ns + 1 : 0;
    take_random_steps(&s, steps_after_stop);
    for (u32 stream = 0; stream < STREAMS; stream++)
        flush(&s, stream);

    for (g_hash_table_iter_init(&each, s.join->totals);
         g_hash_table_iter_next(&each, &identity, &value);) {
        const struct work_key *key = g_bytes_get_data(identity, NULL);
        const struct work_totals *totals = value;

        assert_int_equal(totals->timed[SOURCE_AGENT].sum_ns,
                         s.sums[key->device - 1][key->id - NAME(0)]);
        s.delays -= totals->delay_ns;
    }
    assert_int_equal(s.delays + s.join->waiting, 0);
    hip_join_free(s.join);
    history_free(history);
    g_ptr_array_unref(process.modules);
}

static void hip_records_reach_their_rows_in_any_order_of_streams(void **state)
{
    join_random_records(STREAMS, 5000, 0);
}

static void hip_records_of_streams_that_began_together_all_count(void **state)
{
    for (int round = 0; round < 300; round++)
        join_random_records(DEVICES, 200, 0);
}

static void hip_records_of_launches_after_the_stop_reach_no_row(void **state)
{
    for (int round = 0; round < 300; round++)
        join_random_records(STREAMS, 200, 200);
}

static void a_graphs_times_count_only_where_they_are_right(void **state)
{
    const struct process process = {.modules = g_ptr_array_new()};
    const struct work graph = {{5, 1, .api = API_HIP, WORK_HIP_GRAPH}, .called_ns = 10};

    for (enum hip_records records = RECORDS_WRONG_FOR_GRAPHS; records <= RECORDS_RIGHT_FOR_GRAPHS;
         records++) {
        struct history *history = history_new(false);
        struct hip_join *join = hip_join_new(records, &process, history);

        hip_join_take(join, &(struct event){0, 10, 10, 0, 7, true, EVENT_SENT, .work = graph});
        hip_join_take(join, &(struct event){0, 20, 50, 0, 0, CL_COMMAND_TASK, EVENT_RECORDED,
                                            .work = {{NAME(0), 9}}});

        g_autoptr(GList) rows = g_hash_table_get_values(join->totals);
        const struct work_totals *totals = rows->data;

        assert_int_equal(totals->count, 1);
        assert_int_equal(totals->timed[SOURCE_AGENT].sum_ns,
                         records == RECORDS_RIGHT_FOR_GRAPHS ? 30 : 0);
        hip_join_free(join);
        history_free(history);
    }
    g_ptr_array_unref(process.modules);
}

RUN_TESTS(TEST(a_reader_gets_each_event_once_or_counts_it_missed),
          TEST(device_use_is_the_union_of_its_intervals),
          TEST(device_use_keeps_its_sums_past_its_bound),
          TEST(hip_records_reach_their_rows_in_any_order_of_streams),
          TEST(hip_records_of_streams_that_began_together_all_count),
          TEST(hip_records_of_launches_after_the_stop_reach_no_row),
          TEST(a_graphs_times_count_only_where_they_are_right))
