#include "assembled.h"
#include "probe/decode.h"
#include "probe/entry_site.h"
#include "unit.h"

#define SLOT(n) (1U << (n))

static uint64_t site_offset(struct code code, uint32_t needed_slots)
{
    struct entry_site site;

    assert_true(choose_entry_site(code, needed_slots, &site));
    return site.address - code.address;
}

static void an_emulated_first_instruction_is_taken(void **state)
{
    assert_int_equal(site_offset(ASSEMBLED("push rbx; pop rbx; ret"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("push r15; pop r15; ret"), 0), 0);
}

static void the_probe_moves_to_the_first_emulated_instruction(void **state)
{
    assert_int_equal(site_offset(ASSEMBLED("endbr64; push rbp; push rbx; ret"), 0), 4);
    assert_int_equal(site_offset(ASSEMBLED("mov rax, [rip]; test rax, rax; jne 1f; ret; 1: ret"),
                                 SLOT(1) | SLOT(2)),
                     10);
    assert_int_equal(site_offset(ASSEMBLED("xor eax, eax; jmp 1f; 1: ret"), 0), 2);
}

static void it_does_not_pass_a_change_to_the_stack(void **state)
{
    assert_int_equal(site_offset(ASSEMBLED("sub rsp, 8; push rbx; ret"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("push 1; push rbx; ret"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("mov [rsp + 8], rax; push rbx; ret"), 0), 0);
}

static void it_does_not_pass_a_change_to_a_needed_argument(void **state)
{
    struct code code = ASSEMBLED("xor esi, esi; push rbx; ret");

    assert_int_equal(site_offset(code, SLOT(1)), 2);
    assert_int_equal(site_offset(code, SLOT(2)), 0);
    /* cqo writes rdx without naming it. */
    assert_int_equal(site_offset(ASSEMBLED("cqo; push rbx; ret"), SLOT(3)), 0);
}

static void it_does_not_pass_a_way_out(void **state)
{
    assert_int_equal(site_offset(ASSEMBLED("xor eax, eax; ret; push rbx"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("mov rax, [rdi]; jmp rax; push rbx"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("jrcxz 1f; push rbx; 1: ret"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("ud2; push rbx"), 0), 0);
}

static void it_does_not_enter_a_loop(void **state)
{
    assert_int_equal(site_offset(ASSEMBLED("mov eax, 9; 1: dec eax; jnz 1b; ret"), 0), 0);
    assert_int_equal(site_offset(ASSEMBLED("xor eax, eax; 1: jz 2f; jmp 1b; 2: ret"), 0), 0);
}

static void what_can_not_be_decoded_is_not_trusted(void **state)
{
    struct entry_site site;

    assert_false(choose_entry_site(ASSEMBLED(".byte 0x06"), 0, &site));
    assert_false(choose_entry_site(ASSEMBLED(""), 0, &site));
    assert_false(choose_entry_site(ASSEMBLED("lock inc dword ptr [rdi]; ret"), 0, &site));
    assert_int_equal(site_offset(ASSEMBLED("endbr64; push rbx; .byte 0x06"), 0), 0);
}

static void in_random_bytes_a_site_is_an_instruction_inside_them(void **state)
{
    for (int trial = 0; trial < 50000; trial++) {
        size_t size = g_random_int_range(1, 24);
        g_autofree uint8_t *bytes = g_malloc(size);
        struct code code = {bytes, CODE_ADDRESS, size};
        struct instruction instruction;
        struct entry_site site;
        uint64_t at = code.address;

        for (size_t i = 0; i < size; i++)
            bytes[i] = g_random_int();
        if (!choose_entry_site(code, g_random_int(), &site))
            continue;
        while (decode(code, at, &instruction) && at < site.address)
            at = instruction_end(&instruction);
        assert_int_equal(at, site.address);
        assert_int_equal(instruction_end(&instruction), site.end);
        assert_true(site.address == code.address || instruction_is_emulated(&instruction));
    }
}

RUN_TESTS(TEST(an_emulated_first_instruction_is_taken),
          TEST(the_probe_moves_to_the_first_emulated_instruction),
          TEST(it_does_not_pass_a_change_to_the_stack),
          TEST(it_does_not_pass_a_change_to_a_needed_argument), TEST(it_does_not_pass_a_way_out),
          TEST(it_does_not_enter_a_loop), TEST(what_can_not_be_decoded_is_not_trusted),
          TEST(in_random_bytes_a_site_is_an_instruction_inside_them))
