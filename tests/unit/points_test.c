#include "assembled.h"
#include "probe/points.h"
#include "unit.h"

static const char *const names[] = {"",
                                    "r15",
                                    "r14",
                                    "r13",
                                    "r12",
                                    "rbp",
                                    "rbx",
                                    "r11",
                                    "r10",
                                    "r9",
                                    "r8",
                                    "rax",
                                    "rcx",
                                    "rdx",
                                    "rsi",
                                    "rdi",
                                    [1 + SAVED_RSP] = "rsp"};

/* As "jz? rsp+8 [rbx+0]": the instruction, ? or ! if it must be taken or not, and two values. */
static char *describe(const GArray *points)
{
    GString *text = g_string_new(NULL);

    for (guint i = 0; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);
        struct instruction instruction;

        assert_true(decode(point->code, point->code.address, &instruction));
        assert_int_equal(point->stepped, !instruction_is_emulated(&instruction));
        g_string_append_printf(text, "%s%s%s", i ? "; " : "",
                               ZydisMnemonicGetString(instruction.info.mnemonic),
                               !point->condition                                  ? ""
                               : (point->condition ^ instruction.info.opcode) & 1 ? "!"
                                                                                  : "?");
        for (const struct place *place = point->values; place < point->values + 2; place++)
            g_string_append_printf(text, place->in_memory ? " [%s%+d]" : " %s%+d",
                                   names[place->base], place->offset);
    }
    return g_string_free(text, false);
}

static void check(const char *expected, struct code code, bool at_exits)
{
    g_autoptr(Flow) flow = flow_new(NULL, code);
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
    const place_list values = {IN_REGISTER(RSP), at_exits ? IN_REGISTER(RAX) : IN_REGISTER(RDI)};

    assert_non_null(flow);
    assert_true(at_exits ? points_at_exits(flow, values, points)
                         : points_at_or_after(flow, flow->entry, values, points));

    g_autofree char *found = describe(points);

    assert_string_equal(found, expected);
}

#define ENTRY(text, expected) check(expected, ASSEMBLED(text), false)
#define EXITS(text, expected) check(expected, ASSEMBLED(text), true)

static void an_entry_moves_on_with_its_values(void **state)
{
    ENTRY("endbr64; push rbx; ret", "push rsp+0 rdi+0");
    ENTRY("sub rsp, 24; mov rbx, rdi; xor edi, edi; call 1f; 1: ret", "call rsp+24 rbx+0");
    ENTRY("sub rsp, 24; mov [rsp + 8], rdi; mov [rsp], rsi; mov edi, 1; jz 1f; 1: ret",
          "jz rsp+24 [rsp+8]");
    ENTRY("lock inc dword ptr [rdi]; ret", "ret rsp+0 rdi+0");
}

static void an_entry_stays_if_a_value_is_lost_or_a_loop_begins(void **state)
{
    ENTRY("mov ebx, edi; xor edi, edi; push rbx; ret", "mov rsp+0 rdi+0");
    ENTRY("mov [rsp - 8], rdi; mov byte ptr [rsp - 4], 0; xor edi, edi; push rbx; ret",
          "mov rsp+0 rdi+0");
    ENTRY("xor eax, eax; 1: dec esi; jnz 1b; ret", "xor rsp+0 rdi+0");
    ENTRY("and rsp, -32; push rbx; ret", "and rsp+0 rdi+0");
}

static void an_exit_moves_back_to_the_jumps_that_lead_there(void **state)
{
    EXITS("jnz 1f; add rsp, 16; pop rbx; ret; 1: ud2", "jnz! rsp+24 rax+0");
    EXITS("jz 1f; xor eax, eax; leave; ret; 1: lea rax, [rbx + 64]; lea rsp, [rbp - 8]; pop rbx; "
          "pop rbp; ret",
          "jz! rbp+8 +0; jz? rbp+8 rbx+64");
    EXITS("jz 1f; call 2f; jmp 1f; nop; 1: ret; 2: ud2", "jmp rsp+0 rax+0; jz? rsp+0 rax+0");
}

static void an_exit_stays_after_a_call_a_loop_or_slow_work(void **state)
{
    EXITS("jz 1f; call 2f; 1: ret; 2: ud2", "ret rsp+0 rax+0");
    EXITS("1: dec esi; jnz 1b; ret", "ret rsp+0 rax+0");
    EXITS("jz 1f; rep movsb; ret; 1: ud2", "ret rsp+0 rax+0");
    EXITS("jz 1f; add rax, rbx; ret; 1: ud2", "ret rsp+0 rax+0");
    /* Only the unwinder comes to the second. */
    EXITS("ret; pop rbx; ret", "ret rsp+0 rax+0; ret rsp+0 rax+0");
}

static void a_check_of_the_stack_guard_is_no_loop(void **state)
{
    EXITS("1: sub rax, fs:[0x28]; jnz 2f; ret; 2: call 1b; jmp 1b", "jnz! rsp+0 rax+0");
    EXITS("1: sub rax, [rbx + 0x28]; jnz 2f; ret; 2: call 1b; jmp 1b", "ret rsp+0 rax+0");
}

static bool is_instant(struct code code)
{
    g_autoptr(Flow) flow = flow_new(NULL, code);
    const struct step *step = instant_return(flow);

    assert_true(!step || step->kind == STEP_RETURN);
    return step;
}

static void only_a_straight_run_of_quick_instructions_is_instant(void **state)
{
    assert_true(is_instant(ASSEMBLED("endbr64; mov eax, [rdi]; ret")));
    assert_true(is_instant(ASSEMBLED("ret")));
    assert_false(is_instant(ASSEMBLED("rep movsb; ret")));
    assert_false(is_instant(ASSEMBLED("syscall; ret")));
    assert_false(is_instant(ASSEMBLED("call rax; ret")));
    assert_false(is_instant(ASSEMBLED("jmp rax")));
    assert_false(is_instant(ASSEMBLED("nop; 1: ret; jmp 1b")));
    assert_false(is_instant(ASSEMBLED(".rept 30; inc eax; .endr; ret")));
}

static void a_jump_out_is_an_exit(void **state)
{
    EXITS(".byte 0x74, 0x70, 0xeb, 0x70", "jz? rsp+0 rax+0; jmp rsp+0 rax+0");
    EXITS("jz 1f; pop rbx; jmp rcx; 1: ud2", "jz! rsp+8 rax+0");
}

static void code_that_is_not_understood_is_refused(void **state)
{
    assert_null(flow_new(NULL, ASSEMBLED("ret; .byte 0x06")));
    assert_null(flow_new(NULL, ASSEMBLED("jz 1f + 1; 1: mov eax, 0xc3; ret")));
    assert_null(flow_new(NULL, ASSEMBLED("")));
}

static void conditions_are_the_processors(void **state)
{
#define TRY(code, name)                                                                            \
    __asm__("cmp %3, %2; set" name " %0; lahf; seto %%al"                                          \
            : "=&q"(taken), "=&a"(saved)                                                           \
            : "r"(a), "r"(b)                                                                       \
            : "cc");                                                                               \
    assert_int_equal(condition_holds(CONDITIONAL | (code), saved >> 8 | (saved & 1) << 11),        \
                     taken);                                                                       \
    assert_int_equal(condition_holds(CONDITIONAL | (code) | 1, saved >> 8 | (saved & 1) << 11),    \
                     !taken)

    for (int trial = 0; trial < 2000; trial++) {
        uint64_t a = random_magnitude(64), b = trial % 8 ? -random_magnitude(64) : a;
        uint16_t saved;
        bool taken;

        TRY(0, "o");
        TRY(2, "b");
        TRY(4, "e");
        TRY(6, "be");
        TRY(8, "s");
        TRY(10, "p");
        TRY(12, "l");
        TRY(14, "le");
    }
}

static void in_random_bytes_every_point_is_an_instruction_that_takes_a_probe(void **state)
{
    for (int trial = 0; trial < 50000; trial++) {
        static const uint8_t common[] = {0x74, 0xeb, 0xc3, 0x53, 0x5b, 0x90,
                                         0,    1,    2,    0xfa, 0xfc, 0xf0};
        size_t size = g_random_int_range(1, 16);
        g_autofree uint8_t *bytes = g_malloc(size);

        for (size_t i = 0; i < size; i++)
            bytes[i] =
                g_random_int_range(0, 4) ? common[g_random_int() % sizeof(common)] : g_random_int();

        g_autoptr(Flow) flow = flow_new(NULL, (struct code){bytes, CODE_ADDRESS, size});
        g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
        const place_list values = {IN_REGISTER(RSP)};

        if (!flow || !points_at_or_after(flow, flow->entry, values, points) ||
            !points_at_exits(flow, values, points))
            continue;
        for (guint i = 0; i < points->len; i++)
            assert_true(flow_step_at(flow, g_array_index(points, struct point, i).code.address)
                            ->can_be_probed);
    }
}

RUN_TESTS(TEST(an_entry_moves_on_with_its_values),
          TEST(an_entry_stays_if_a_value_is_lost_or_a_loop_begins),
          TEST(an_exit_moves_back_to_the_jumps_that_lead_there),
          TEST(an_exit_stays_after_a_call_a_loop_or_slow_work), TEST(a_jump_out_is_an_exit),
          TEST(a_check_of_the_stack_guard_is_no_loop),
          TEST(only_a_straight_run_of_quick_instructions_is_instant),
          TEST(code_that_is_not_understood_is_refused), TEST(conditions_are_the_processors),
          TEST(in_random_bytes_every_point_is_an_instruction_that_takes_a_probe))
