#include "assembled.h"
#include "probe/plan.h"
#include "runtime/tbb.h"
#include "unit.h"

#define DRAW "imul edx, eax, 0x9e3779b1; div ecx; cmp edx, eax;"
#define TRY "sbb rcx, -1; test rdx, rdx; je 1f; call 1f; test rax, rax; mov rsi, rax; je 1f;"
#define PROXY "cmp rax, 1; je 1f; lock cmpxchg [rdi], r8; jne 1f; 1: ret"

/* Returns the number of sites, or the match negated if it is not a steal. */
static int match(struct code code)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    enum steal_match result = tbb_match_steal(code, code.address, code.address + 2, sites);

    for (guint i = 0; i < sites->len; i++)
        assert_in_range(g_array_index(sites, struct site, i).relies_on.bytes[0], 0x74, 0x75);
    return result == STEAL_FOUND ? (int)sites->len : -(int)result;
}

static void a_steal_has_five_decisions_whichever_way_its_jumps_go(void **state)
{
    assert_int_equal(match(ASSEMBLED(DRAW TRY "test byte ptr [rax + 8], 1; jne 2f; ret; 2:" PROXY)),
                     5);
    assert_int_equal(match(ASSEMBLED(DRAW TRY "test byte ptr [rax + 8], 1; je 1f;" PROXY)), 5);
}

static void another_use_of_the_generator_is_no_steal(void **state)
{
    assert_int_equal(match(ASSEMBLED(DRAW "ret")), -STEAL_ABSENT);
    assert_int_equal(match(ASSEMBLED("nop; mov eax, 0x9e3779b1; div ecx; sbb rcx, -1; ret")),
                     -STEAL_ABSENT);
}

static void a_steal_of_another_shape_is_not_guessed_at(void **state)
{
    assert_int_equal(match(ASSEMBLED(DRAW TRY PROXY)), -STEAL_NOT_RECOGNISED);
    assert_int_equal(
        match(ASSEMBLED(DRAW TRY "test byte ptr [rax + 8], 1; add edx, 1; je 1f;" PROXY)),
        -STEAL_NOT_RECOGNISED);
}

RUN_TESTS(TEST(a_steal_has_five_decisions_whichever_way_its_jumps_go),
          TEST(another_use_of_the_generator_is_no_steal),
          TEST(a_steal_of_another_shape_is_not_guessed_at))
