#include <jansson.h>

#include "report/files.h"
#include "sample_profile.h"

static void any_profile_survives_saving_and_loading(void **state)
{
    for (int trial = 0; trial < 100; trial++) {
        struct profile *original = random_profile();
        g_autofree char *saved = render(&json_format, original);
        struct profile *loaded = parse(saved, NULL);

        assert_non_null(loaded);
        assert_string_equal(loaded->program, original->program);
        assert_int_equal(loaded->threads->len, original->threads->len);
        assert_memory_equal(&loaded->lost, &original->lost, sizeof(original->lost));

        g_autofree char *saved_again = render(&json_format, loaded);

        assert_string_equal(saved, saved_again);
        profile_free(original);
        profile_free(loaded);
    }
}

/* Keys may have been added, but nothing may be gone or changed. */
static void assert_holds(json_t *whole, json_t *part)
{
    assert_non_null(whole);
    assert_int_equal(json_array_size(whole), json_array_size(part));
    for (size_t i = 0; i < json_array_size(part); i++)
        assert_holds(json_array_get(whole, i), json_array_get(part, i));
    for (void *at = json_object_iter(part); at; at = json_object_iter_next(part, at))
        assert_holds(json_object_get(whole, json_object_iter_key(at)), json_object_iter_value(at));
    if (!json_is_array(part) && !json_is_object(part))
        assert_true(json_equal(whole, part));
}

/* Later releases must go on reading this file, so it is never made anew. */
static void a_version_1_profile_opens_whole(void **state)
{
    const char *path = "tests/fixtures/version-1.json";
    struct profile *profile = profile_read(path, NULL);
    g_autofree char *file = NULL;

    assert_non_null(profile);
    assert_true(g_file_get_contents(path, &file, NULL, NULL));

    g_autofree char *saved = render(&json_format, profile);

    json_auto_t *before = json_loads(file, 0, NULL);
    json_auto_t *after = json_loads(saved, 0, NULL);

    assert_holds(after, before);
    profile_free(profile);
}

static void what_is_absent_is_not_measured(void **state)
{
    struct profile *profile = profile_with("'pid': 1e3, 'later': [1], 'paused_ns': null");

    assert_int_equal(profile->pid, 1000);
    assert_int_equal(profile->paused_ns, NOT_MEASURED);
    assert_int_equal(profile->duration_ns, NOT_MEASURED);
    profile_free(profile);
}

static void bad_input_is_refused_with_its_cause(void **state)
{
#define HEADER "{\"format\": \"bpfprof\", \"version\": 1, "
    static const char *const cases[][2] = {
        {"", "cut short"},
        {HEADER "\"threads\": [", "cut short"},
        {"CPU, Overall CPU Time, ONEOFF, 1.0, 1", "not a .json profile"},
        {"{\"traceEvents\": []}", "not a bpfprof profile"},
        {"{\"format\": \"bpfprof\"}", "no valid version"},
        {"{\"format\": \"bpfprof\", \"version\": 2}", "version 2"},
        {HEADER "\"pid\": 1, \"pid\": 2}", "duplicate"},
        {HEADER "\"pid\": 1} {}", "not a .json profile"},
        {HEADER "\"pid\": -4}", ".pid must be"},
        {HEADER "\"pid\": 1.5}", ".pid must be"},
        {HEADER "\"kernels\": {}}", ".kernels must be a list"},
        {HEADER "\"threads\": [{\"name\": \"a\", \"functions\": [{}]}]}",
         ".threads[0].functions[0].name is missing"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GError) error = NULL;

        assert_null(parse(cases[i][0], &error));
        assert_contains(error->message, cases[i][1]);
    }
}

static void a_profile_cut_anywhere_is_called_cut_short(void **state)
{
    g_autoptr(Profile) original = profile_with(
        "'ticks': {'per_second': 1.5, 'histogram': [16, 2]},"
        "'kernels': [{'name': 'a\\u00e9', 'api': 'hip', 'device': 3, 'throttled': true}]");
    g_autofree char *text = g_strchomp(render(&json_format, original));

    for (size_t length = strlen(text); length-- > 0;) {
        g_autoptr(GError) error = NULL;

        text[length] = '\0';
        assert_null(parse(text, &error));
        assert_contains(error->message, "cut short");
    }
}

/* The reader does its own brackets and plain values, so jansson is the judge of it. */
static void damaged_json_is_read_as_jansson_reads_it(void **state)
{
    static const char bytes[] = "{}[],:\"\\ \n019.e-ntf\xc3";
    g_autoptr(Profile) original = profile_with(
        "'pid': 120, 'later': {'a': [1]}, 'ticks': {'per_second': 1.5, 'histogram': [16, 2]},"
        "'kernels': [{'name': 'a\\u00e9', 'api': 'hip', 'device': 3, 'throttled': true}]");
    g_autofree char *saved = render(&json_format, original);
    int accepted = 0;

    for (int trial = 0; trial < 5000; trial++) {
        g_autofree char *text = g_strdup(saved);

        text[g_random_int_range(0, (int)strlen(text))] =
            bytes[g_random_int_range(0, sizeof(bytes))];

        g_autoptr(Profile) profile = parse(text, NULL);
        json_auto_t *tree = json_loads(text, 0, NULL);

        if (!profile)
            continue;
        assert_non_null(tree);

        char *sorted = json_dumps(tree, JSON_SORT_KEYS | JSON_COMPACT);
        g_autoptr(Profile) same = parse(sorted, NULL);
        g_autofree char *first = render(&json_format, profile),
                        *second = render(&json_format, same);

        assert_string_equal(first, second);
        free(sorted);
        accepted++;
    }
    assert_in_range(accepted, 500, 4500);
}

RUN_TESTS(TEST(a_profile_cut_anywhere_is_called_cut_short),
          TEST(damaged_json_is_read_as_jansson_reads_it),
          TEST(any_profile_survives_saving_and_loading), TEST(a_version_1_profile_opens_whole),
          TEST(what_is_absent_is_not_measured), TEST(bad_input_is_refused_with_its_cause))
