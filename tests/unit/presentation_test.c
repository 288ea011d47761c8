/* What people read and type: the summary, the page, units and names. */
#include "cli/options.h"
#include "report/units.h"
#include "sample_profile.h"
#include "target/demangle.h"

static void assert_text(char *text, const char *expected)
{
    assert_string_equal(text, expected);
    g_free(text);
}

static void units_keep_three_digits(void **state)
{
    assert_text(format_time(0), "0ns");
    assert_text(format_time(999), "999ns");
    assert_text(format_time(9996), "10.0us");
    assert_text(format_time(999600), "1.00ms");
    assert_text(format_time(7200000000000), "120min");
    assert_text(format_time(NOT_MEASURED), "-");
    assert_text(format_bytes(1536), "1.50KiB");
    assert_text(format_count(1234567), "1,234,567");
    assert_text(format_count(100), "100");
    assert_text(format_percent(1, 0), "-");
}

static void durations_take_a_unit_or_are_seconds(void **state)
{
    static const char *const bad[] = {"", "0", "-1", "s", "5x", "nan", "inf", "1e30", "1,5"};
    int64_t ns;

    assert_true(parse_duration("10", &ns) && ns == 10000000000);
    assert_true(parse_duration("2.5s", &ns) && ns == 2500000000);
    assert_true(parse_duration("500ms", &ns) && ns == 500000000);
    assert_true(parse_duration("5m", &ns) && ns == 300000000000);
    for (size_t i = 0; i < G_N_ELEMENTS(bad); i++)
        assert_false(parse_duration(bad[i], &ns));
}

static void names_are_demangled_within_bounds(void **state)
{
    g_autoptr(GString) bomb = g_string_new("_Z1f1AI1BS0_E");

    assert_text(demangle("_Z5scalePfi", true), "scale(float*, int)");
    assert_text(demangle("_Z5scalePfi", false), "scale");
    assert_text(demangle("i", true), "i");
    /* Each parameter names the one before it twice. */
    for (const char *previous = "123456789ABCDEFGHIJKLMNOPQRSTUVWXY"; *previous; previous++)
        g_string_append_printf(bomb, "S_IS%c_S%c_E", *previous, *previous);
    assert_text(demangle(bomb->str, true), bomb->str);
}

static void any_summary_is_plain_text_in_80_columns(void **state)
{
    for (int trial = 0; trial < 300; trial++) {
        struct profile *profile = random_profile();
        g_autoptr(GString) summary = g_string_new(NULL);
        int column = 0;

        text_render(profile,
                    &(struct view_options){trial % 4, trial % 7, .thread = trial % 3 ? NULL : "*"},
                    summary);
        assert_true(g_utf8_validate(summary->str, -1, NULL));
        for (const char *at = summary->str; *at; at = g_utf8_next_char(at)) {
            gunichar character = g_utf8_get_char(at);

            assert_true(character == '\n' || g_unichar_isprint(character));
            column += character == 0x65e5 ? 2 : character != 0x301;
            column = character == '\n' ? 0 : column;
            if (column > 80)
                fail_msg("too wide:\n%s", summary->str);
        }
        profile_free(profile);
    }
}

static guint occurrences(const char *text, const char *part)
{
    guint count = 0;

    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void names_stay_text_in_the_page(void **state)
{
    for (int trial = 0; trial < 50; trial++) {
        g_autoptr(Profile) profile = random_profile();
        g_autofree char *page = render(&html_format, profile);

        assert_int_equal(occurrences(page, "<script>"), 1);
        assert_int_equal(occurrences(page, ":root {\n    color"), 1);
        assert_null(strstr(page, "<int>"));
        assert_null(strstr(page, "\u202e"));
        assert_null(strstr(page, "\\u202E"));
    }
}

static void the_summary_shows_devices_and_start_delays(void **state)
{
    g_autoptr(Profile) profile = profile_with(
        "'devices': [{'api': 'hip', 'device': 0, 'busy_ns': 300, 'idle_ns': 100, 'idle_gaps': 7}],"
        "'kernels': [{'name': 'a', 'api': 'hip', 'timed_launches': 4, 'device_ns': 9,"
        "'start_delay_ns': 88, 'max_start_delay_ns': 31}, {'name': 'b', 'api': 'hip'}]");
    g_autoptr(GString) summary = g_string_new(NULL);

    text_render(profile, &(struct view_options){VIEW_SUMMARY}, summary);
    assert_true(g_regex_match_simple("\nhip 0 +300ns +75.0% +100ns +7 +-\n", summary->str, 0, 0));
    assert_true(g_regex_match_simple("\na +4 +22ns +31ns\n", summary->str, 0, 0));
    assert_contains(summary->str, "--agent");
}

RUN_TESTS(TEST(units_keep_three_digits), TEST(durations_take_a_unit_or_are_seconds),
          TEST(names_are_demangled_within_bounds), TEST(any_summary_is_plain_text_in_80_columns),
          TEST(names_stay_text_in_the_page), TEST(the_summary_shows_devices_and_start_delays))
