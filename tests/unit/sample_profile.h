/* Profiles for the tests of the reports. */
#pragma once

#include "profile/schema.h"
#include "report/format.h"
#include "unit.h"

static inline struct profile *parse(const char *json, GError **error)
{
    g_autoptr(GString) text = g_string_new(json);

    return json_parse_profile(text, error);
}

/* Takes the members after the header, with ' for ". */
static inline struct profile *profile_with(const char *members)
{
    g_autofree char *json = g_strdup_printf("{'format': 'bpfprof', 'version': 1, %s}", members);
    g_autoptr(GError) error = NULL;
    struct profile *profile = parse(g_strdelimit(json, "'", '"'), &error);

    if (!profile)
        fail_msg("%s", error->message);
    return profile;
}

static inline char *render(const struct format *format, const struct profile *profile)
{
    GString *out = g_string_new(NULL);

    assert_true(format->render(profile, NULL, out, NULL));
    return g_string_free(out, false);
}

static inline char *random_name(void)
{
    static const char *const parts[] = {"a",
                                        " ",
                                        ",",
                                        "\"",
                                        "\\",
                                        "\n",
                                        "\033[2J",
                                        "\xc2\x9b",
                                        "</td><script>",
                                        "&",
                                        "{{style}}",
                                        "%s",
                                        "\u202e",
                                        "\u65e5",
                                        "e\u0301",
                                        "std::vector<int>"};
    GString *name = g_string_new("k");

    for (uint64_t length = random_magnitude(8); length > 0; length--)
        g_string_append(name, parts[g_random_int_range(0, G_N_ELEMENTS(parts))]);
    return g_string_free(name, false);
}

/* Mostly a believable one. */
static inline int64_t random_figure(void)
{
    static const int64_t odd[] = {NOT_MEASURED, 0, 1, 2, G_MAXINT64};

    return g_random_int_range(0, 4) ? (int64_t)random_magnitude(44) - 1
                                    : odd[g_random_int_range(0, G_N_ELEMENTS(odd))];
}

static inline void fill_randomly(const struct schema *schema, void *record)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        if (field->type == FIELD_FIGURE)
            FIELD_OF(int64_t, record, field) = random_figure();
        else if (field->type == FIELD_RATIO)
            FIELD_OF(double, record, field) = ratio_of(g_random_double_range(0, 1e4));
        else if (field->type == FIELD_FLAG)
            FIELD_OF(bool, record, field) = g_random_boolean();
        else if (field->type == FIELD_RECORD)
            fill_randomly(field->schema, &FIELD_OF(char, record, field));
        else if (field->type == FIELD_OPTIONAL_RECORD)
            fill_randomly(field->schema,
                          FIELD_OF(void *, record, field) = record_new(field->schema));
        else if (field->type == FIELD_NUMBERS)
            FIELD_OF(GArray *, record, field) = g_array_append_vals(
                g_array_new(false, false, sizeof(int64_t)),
                (int64_t[]){(int64_t)random_magnitude(63), (int64_t)random_magnitude(63)}, 2);
        else if (field->type != FIELD_LIST)
            FIELD_OF(char *, record, field) = random_name();
        else
            for (uint64_t rows = random_magnitude(schema == &profile_schema ? 4 : 2); rows > 0;
                 rows--)
                fill_randomly(field->schema,
                              record_append(FIELD_OF(GPtrArray *, record, field), field->schema));
    }
}

static inline struct profile *random_profile(void)
{
    struct profile *profile = profile_new();

    fill_randomly(&profile_schema, profile);
    return profile;
}
