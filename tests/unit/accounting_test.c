/* The shadow stack and the running totals, as the BPF side uses them. */
#include "tables.h"
#include "unit.h"

#include "call_frames.h"

#define FUNCTIONS 5
#define HIDDEN (FUNCTIONS - 1)

/* A simulated thread, which keeps its own books for comparison. */
static struct {
    struct call_stack stack;
    struct clocks now;
    bool is_paused;
    int open[FUNCTIONS];
    struct call_stats truth[FUNCTIONS];
} thread;

ALWAYS_INLINE bool is_paused(void)
{
    return thread.is_paused;
}

ALWAYS_INLINE void count_in_histogram(const void *table, const void *key, u32 bucket)
{
    ((struct histogram_row *)find_or_add((void *)table, key, LOST_HISTOGRAM_FULL))
        ->counts[bucket % HISTOGRAM_ROW_SIZE]++;
}

ALWAYS_INLINE void note_ended_call(const struct call_stack *stack)
{
    assert_true(stack->last.wall_ns - stack->top.began_ns >= stack->top.time.elapsed_ns);
}

static int keep_tick(u64 stack, u64 elapsed_ns)
{
    assert_int_equal(((struct tick_log *)find_row(&open_ticks, &stack))->calls->total_ns,
                     elapsed_ns);
    remove_row(&open_ticks, &stack);
    return 0;
}

static int is_intact(struct call_stack *stack, u64 position, u64 return_address)
{
    return true;
}

static void event(u64 position, u32 entering)
{
    if (thread.stack.depth)
        drop_ended_calls(&thread.stack, position, entering);
    charge_top(&thread.stack, &thread.now);

    u64 cost_ns = random_magnitude(12);

    thread.now.probe_ns += cost_ns;
    thread.now.wall_ns += thread.is_paused ? 0 : cost_ns;
    /* A pause begins or ends between two events, once this one's cost has been paid. */
    charge_top(&thread.stack, &thread.now);
}

static void spend(int function)
{
    u64 cpu = random_magnitude(30), blocked = random_magnitude(30), runnable = random_magnitude(30);
    struct call_time *own = &thread.truth[function].time;

    if (g_random_int_range(0, 20) == 0)
        thread.is_paused = !thread.is_paused;
    if (thread.is_paused)
        return;
    thread.now.wall_ns += cpu + blocked + runnable;
    thread.now.off_cpu_ns += blocked + runnable;
    thread.now.runnable_ns += runnable;
    own->self_ns += cpu;
    own->blocked_ns += blocked;
    own->runnable_ns += runnable;
    for (int i = 0; i < FUNCTIONS; i++) {
        thread.truth[i].time.elapsed_ns += thread.open[i] ? cpu + blocked + runnable : 0;
        thread.truth[i].time.cpu_ns += thread.open[i] ? cpu : 0;
    }
}

/* Returns how many more calls an exception is to leave. */
static int call(u64 position, int levels, int caller)
{
    int function = g_random_int_range(0, caller < 0 ? HIDDEN : FUNCTIONS), leaving = 0;
    int owner = function == HIDDEN ? caller : function;
    bool is_counted = !thread.is_paused;

    event(position, function);
    assert_true(push_call(&thread.stack, function, position, function == HIDDEN));
    thread.stack.top.return_address = 1;
    if (function == 0)
        begin_tick(&thread.stack, 1);
    thread.truth[function].calls += is_counted;
    thread.open[function]++;
    spend(owner);
    while (levels > 1 && !leaving && g_random_boolean())
        if (!(leaving = call(position - 64, levels - 1, owner)))
            spend(owner);
    thread.open[function]--;
    if (!leaving && g_random_int_range(0, 10) == 0) {
        event(position - 8, NO_SUBJECT);
        thread.stack.unwinds = true;
        leaving = g_random_int_range(1, 4);
    }
    if (leaving && caller >= 0) {
        thread.truth[function].unwound += is_counted;
        return leaving - 1;
    }
    event(position, NO_SUBJECT);
    return_calls(&thread.stack, position);
    return 0;
}

static void add_path(void *key, void *value, void *sums)
{
    const struct path_totals *path = value;
    struct call_stats *sum = (struct call_stats *)sums + path->function;

    sum->calls += path->calls;
    call_stats_add_time(sum, &path->time);
}

static void random_programs_give_true_times_by_function_and_by_path(void **state)
{
    struct call_stats by_path[FUNCTIONS] = {0};

    for (int tree = 0; tree < 2000; tree++)
        call(1 << 20, 12, -1);
    assert_int_equal(thread.stack.depth, 0);
    assert_int_equal(g_hash_table_size(rows_of(&frames)) + g_hash_table_size(rows_of(&open_ticks)),
                     0);
    g_hash_table_foreach(call_paths.rows, add_path, by_path);
    for (int i = 0; i < HIDDEN; i++) {
        const struct call_stats *stats = stats_of(0, i), *truth = &thread.truth[i];
        const struct call_time *time = &stats->time;

        assert_int_equal(stats->calls, truth->calls);
        assert_int_equal(stats->unwound, truth->unwound);
        assert_int_equal(stats->finished.count, truth->calls - truth->unwound);
        assert_memory_equal(time, &truth->time, offsetof(struct call_time, recursive));
        assert_memory_equal(time, &by_path[i].time, offsetof(struct call_time, recursive));
        assert_int_equal(by_path[i].calls, truth->calls);
    }
    assert_int_equal(stats_of(0, HIDDEN)->calls, 0);
}

static void add_to_parent(void *key, void *value, void *nothing)
{
    const struct path_totals *path = value;
    struct path_totals *parent = find_row(&call_paths, &(struct path_key){path->parent, 0});

    /* The count of open calls is free here, and takes the sum of the children. */
    if (parent)
        parent->open_calls += path->time.elapsed_ns;
}

static void assert_adds_up(void *key, void *value, void *nothing)
{
    const struct path_totals *path = value;

    assert_int_equal(path->time.elapsed_ns, path->time.self_ns + path->time.blocked_ns +
                                                path->time.runnable_ns + path->open_calls);
}

static void on_every_path_total_is_self_and_wait_and_children(void **state)
{
    for (int tree = 0; tree < 500; tree++)
        call(1 << 20, 12, -1);
    g_hash_table_foreach(call_paths.rows, add_to_parent, NULL);
    g_hash_table_foreach(call_paths.rows, assert_adds_up, NULL);
}

static void a_return_without_an_entry_ends_nothing(void **state)
{
    struct call_stack stack = {.id = 1, .thread = 1};

    return_calls(&stack, 900);
    push_call(&stack, 1, 1000, false);
    stack.top.return_address = 1;
    drop_ended_calls(&stack, 900, NO_SUBJECT);
    return_calls(&stack, 900);
    assert_int_equal(stack.depth, 1);
}

static void wide_sums_agree_with_128_bit_arithmetic(void **state)
{
    struct wide_sum sum = {0};
    unsigned __int128 truth = 0;

    for (int i = 0; i < 100000; i++) {
        uint64_t value = random_magnitude(56);

        wide_sum_add_square(&sum, value);
        truth += (unsigned __int128)value * value;
    }
    assert_int_equal(sum.low, (uint64_t)truth);
    assert_int_equal(sum.high, (uint64_t)(truth >> 64));
}

static void merged_parts_equal_the_whole(void **state)
{
    struct durations whole = {0}, merged = {0}, parts[4] = {0};

    for (int i = 0; i < 1000; i++) {
        uint64_t ns = 5 + random_magnitude(40);

        durations_add(&whole, ns);
        /* The first and the last part stay empty. */
        durations_add(&parts[g_random_int_range(1, 3)], ns);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        durations_merge(&merged, &parts[i]);
    assert_memory_equal(&merged, &whole, sizeof(whole));
}

RUN_TESTS(TEST(random_programs_give_true_times_by_function_and_by_path),
          TEST(on_every_path_total_is_self_and_wait_and_children),
          TEST(a_return_without_an_entry_ends_nothing),
          TEST(wide_sums_agree_with_128_bit_arithmetic), TEST(merged_parts_equal_the_whole))
