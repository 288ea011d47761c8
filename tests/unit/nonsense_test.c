/* A saved profile may say anything. With sanitizers, these tests also catch overflows. */
#include <jansson.h>

#include "profile/merge.h"
#include "report/comparison.h"
#include "sample_profile.h"

static void assert_is_json(const char *text, size_t length)
{
    json_error_t error;
    json_auto_t *tree = json_loadb(text, length, JSON_DECODE_INT_AS_REAL, &error);

    if (!tree)
        fail_msg("%s at byte %d", error.text, error.position);
}

static void assert_every_format_is_sound(const struct profile *profile)
{
    for (size_t i = 0; formats[i]; i++) {
        g_autofree char *text = render(formats[i], profile);

        assert_true(g_utf8_validate(text, -1, NULL));
        assert_null(strchr(text, '\033'));
        if (formats[i] == &json_format || formats[i] == &trace_format)
            assert_is_json(text, strlen(text));
        for (const char *at = text;
             formats[i] == &html_format && (at = strstr(at, "application/json"));) {
            at = strchr(at, '>') + 1;
            assert_is_json(at, strchr(at, '<') - at);
        }
    }
}

static void any_profile_converts(void **state)
{
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(Profile) profile = random_profile();

        assert_every_format_is_sound(profile);
    }
}

/* Each comes twice, as different runs, so that their rows meet. */
static void any_profiles_merge(void **state)
{
    for (int trial = 0; trial < 60; trial++) {
        struct profile *first = random_profile();
        g_autofree char *saved = render(&json_format, first);
        struct profile *second = parse(saved, NULL);
        struct merge *merge = merge_new();
        guint threads = first->threads->len;

        second->pid = NOT_MEASURED;
        FOR_EACH_ROW(process_row, row, second->processes)
            row->pid = NOT_MEASURED;
        assert_true(merge_add(merge, first, NULL));
        assert_true(merge_add(merge, second, NULL));

        g_autoptr(Profile) sum = merge_finish(merge);

        assert_int_equal(sum->threads->len, 2 * threads);
        assert_every_format_is_sound(sum);
    }
}

static void no_profile_is_slower_than_itself(void **state)
{
    for (int trial = 0; trial < 100; trial++) {
        g_autoptr(Profile) profile = random_profile();
        g_autoptr(GPtrArray) timings = timings_of(profile);
        g_autoptr(GPtrArray) changes = diff_timings(timings, timings);
        g_autoptr(GString) text = g_string_new(NULL);

        comparison_render_text(&(struct comparison){"a", "b", changes, 0, 0}, text);
        assert_contains(text->str, " 0 slower, 0 faster");
    }
}

RUN_TESTS(TEST(any_profile_converts), TEST(any_profiles_merge),
          TEST(no_profile_is_slower_than_itself))
