/* The shadow stack and the running totals, as the BPF side uses them. */
#include "call_stats.h"
#include "unit.h"

#define FUNCTIONS 4

/* A simulated thread, which keeps its own books for comparison. */
struct simulation {
    struct shadow_stack stack;
    struct call_stats stats[FUNCTIONS];
    uint64_t now;
    int open[FUNCTIONS];
    uint64_t true_self[FUNCTIONS], true_total[FUNCTIONS], true_calls[FUNCTIONS];
};

static void work(struct simulation *thread, int function)
{
    uint64_t ns = random_magnitude(30);

    thread->now += ns;
    thread->true_self[function] += ns;
    for (int i = 0; i < FUNCTIONS; i++)
        thread->true_total[i] += thread->open[i] ? ns : 0;
}

static void call(struct simulation *thread, uint64_t sp, int levels)
{
    int function = g_random_int_range(0, FUNCTIONS);

    shadow_stack_push(&thread->stack, function, function, sp)->start_ns = thread->now;
    thread->true_calls[function]++;
    thread->open[function]++;
    work(thread, function);
    while (levels > 1 && g_random_boolean()) {
        call(thread, sp - 64, levels - 1);
        work(thread, function);
    }
    thread->open[function]--;
    assert_int_equal(shadow_stack_unwind(&thread->stack, sp), 0);
    assert_non_null(shadow_stack_returning(&thread->stack, function, sp));
    call_stats_add_finished(&thread->stats[function],
                            shadow_stack_pop(&thread->stack, thread->now));
}

static void random_call_trees_give_true_self_and_total_times(void **state)
{
    static struct simulation thread;

    for (int tree = 0; tree < 2000; tree++)
        call(&thread, 1 << 20, MAX_DEPTH);
    assert_int_equal(thread.stack.depth, 0);
    for (int i = 0; i < FUNCTIONS; i++) {
        assert_int_equal(thread.stats[i].finished, thread.true_calls[i]);
        assert_int_equal(thread.stats[i].self_ns, thread.true_self[i]);
        assert_int_equal(thread.stats[i].total_ns, thread.true_total[i]);
    }
}

static void a_return_without_an_entry_finds_no_frame(void **state)
{
    struct shadow_stack stack = {0};

    assert_null(shadow_stack_returning(&stack, 1, 900));
    shadow_stack_push(&stack, 1, 1, 1000);
    assert_null(shadow_stack_returning(&stack, 1, 900));
    assert_null(shadow_stack_returning(&stack, 2, 1000));
}

static void unwinding_drops_only_the_frames_below(void **state)
{
    struct shadow_stack stack = {0};

    for (int i = 0; i < 5; i++)
        shadow_stack_push(&stack, i, i, 1000 - 100 * i);
    assert_int_equal(shadow_stack_unwind(&stack, 900), 3);
    assert_int_equal(shadow_stack_top(&stack)->function, 1);
}

static void a_full_stack_keeps_its_frames(void **state)
{
    struct shadow_stack stack = {0};

    for (int i = 0; i < MAX_DEPTH; i++)
        assert_non_null(shadow_stack_push(&stack, i, i, 10000 - i));
    assert_null(shadow_stack_push(&stack, 99, 99, 1));
    assert_int_equal(stack.depth, MAX_DEPTH);
    assert_int_equal(stack.frames[0].sp, 10000);
}

static void forwarding_is_the_same_function_at_another_site(void **state)
{
    struct shadow_stack stack = {0};

    shadow_stack_push(&stack, 1, 10, 1000);
    assert_true(shadow_stack_is_forwarding(&stack, 1, 11));
    assert_false(shadow_stack_is_forwarding(&stack, 1, 10));
    assert_false(shadow_stack_is_forwarding(&stack, 2, 11));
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
    struct call_stats whole = {0}, merged = {0}, parts[4] = {0};

    for (int i = 0; i < 1000; i++) {
        uint64_t ns = 5 + random_magnitude(40);
        struct call_time time = {ns, ns / 2, g_random_boolean()};

        call_stats_add_finished(&whole, time);
        /* The first and the last part stay empty. */
        call_stats_add_finished(&parts[g_random_int_range(1, 3)], time);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        call_stats_merge(&merged, &parts[i]);
    assert_memory_equal(&merged, &whole, sizeof(whole));
}

RUN_TESTS(TEST(random_call_trees_give_true_self_and_total_times),
          TEST(a_return_without_an_entry_finds_no_frame),
          TEST(unwinding_drops_only_the_frames_below), TEST(a_full_stack_keeps_its_frames),
          TEST(forwarding_is_the_same_function_at_another_site),
          TEST(wide_sums_agree_with_128_bit_arithmetic), TEST(merged_parts_equal_the_whole))
