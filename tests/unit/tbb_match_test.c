#include "assembled.h"
#include "runtime/tbb.h"
#include "unit.h"

#define DRAW "imul edx, eax, 0x9e3779b1; div ecx; cmp edx, eax;"
#define TRY "sbb rcx, -1; test rdx, rdx; je 1f;"
#define LOCK "test rsi, rsi; je 1f; cmp rsi, -1; je 1f; lock cmpxchg [rbx], rdx; jne 1f;"
#define MARK "mov edx, 0xfffffffe;"
#define IS_PROXY "test byte ptr [rax + 8], 1;"
#define PROXY "cmp rax, 1; je 1f; lock cmpxchg [rdi], r8; jne 1f; 1: ret"

static int copies_in(struct code code)
{
    g_autoptr(Flow) flow = flow_new(NULL, code);
    struct planning planning = {.runtime = &tbb_runtime};
    g_auto(SchedulerPlan) plan = scheduler_plan_new(&planning);

    return plan_tbb_steals_in(&plan, flow);
}

static void a_steal_is_found_whichever_way_its_jumps_go(void **state)
{
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY LOCK IS_PROXY "jne 2f;" MARK "ret; 2:" PROXY)),
                     1);
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY LOCK MARK IS_PROXY "je 1f;" PROXY)), 1);
}

static void another_use_of_the_generator_is_no_steal(void **state)
{
    assert_int_equal(copies_in(ASSEMBLED(DRAW "ret")), 0);
    assert_int_equal(copies_in(ASSEMBLED("mov eax, 0x9e3779b1; div ecx; sbb rcx, -1; ret")), 0);
}

static void a_steal_of_another_shape_is_not_guessed_at(void **state)
{
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY LOCK MARK PROXY)), -1);
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY MARK IS_PROXY "je 1f;" PROXY)), -1);
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY LOCK MARK IS_PROXY "add edx, 1; je 1f;" PROXY)),
                     -1);
    /* A thread that takes a task from its own pool does this too. */
    assert_int_equal(copies_in(ASSEMBLED(DRAW TRY LOCK IS_PROXY "je 1f;" PROXY)), -1);
}

RUN_TESTS(TEST(a_steal_is_found_whichever_way_its_jumps_go),
          TEST(another_use_of_the_generator_is_no_steal),
          TEST(a_steal_of_another_shape_is_not_guessed_at))
