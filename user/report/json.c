/* The stored form of a profile. */
#include <float.h>
#include <inttypes.h>
#include <jansson.h>

#include "fail.h"
#include "profile/schema.h"
#include "report/format.h"

#define FORMAT_NAME "bpfprof"

static void add_fields(json_t *object, const struct schema *schema, const void *record);

static json_t *record_to_json(const struct schema *schema, const void *record)
{
    json_t *object = json_object();

    add_fields(object, schema, record);
    return object;
}

static json_t *list_to_json(const struct schema *schema, const GPtrArray *list)
{
    json_t *array = json_array();

    for (guint i = 0; i < list->len; i++)
        json_array_append_new(array, record_to_json(schema, list->pdata[i]));
    return array;
}

static json_t *numbers_to_json(const GArray *numbers)
{
    json_t *array = numbers ? json_array() : NULL;

    for (guint i = 0; numbers && i < numbers->len; i++)
        json_array_append_new(array, json_integer(g_array_index(numbers, int64_t, i)));
    return array;
}

static json_t *label_to_json(const char *label)
{
    guint64 number;

    if (label && g_ascii_string_to_unsigned(label, 10, 0, G_MAXINT32, &number, NULL))
        return json_integer((json_int_t)number);
    return json_string(label);
}

/* Null stands for JSON's null. */
static json_t *field_to_json(const struct field *field, const void *record)
{
    switch (field->type) {
    case FIELD_FIGURE:
        return FIELD_OF(int64_t, record, field) < 0
                   ? NULL
                   : json_integer(FIELD_OF(int64_t, record, field));
    case FIELD_RATIO:
        return FIELD_OF(double, record, field) < 0 ? NULL
                                                   : json_real(FIELD_OF(double, record, field));
    case FIELD_LABEL:
        return label_to_json(FIELD_OF(char *, record, field));
    case FIELD_FLAG:
        return json_boolean(FIELD_OF(bool, record, field));
    case FIELD_RECORD:
        return record_to_json(field->schema, &FIELD_OF(char, record, field));
    case FIELD_OPTIONAL_RECORD:
        return FIELD_OF(void *, record, field)
                   ? record_to_json(field->schema, FIELD_OF(void *, record, field))
                   : NULL;
    case FIELD_NUMBERS:
        return numbers_to_json(FIELD_OF(GArray *, record, field));
    case FIELD_LIST:
        return list_to_json(field->schema, FIELD_OF(GPtrArray *, record, field));
    default:
        return json_string(FIELD_OF(char *, record, field));
    }
}

static void add_fields(json_t *object, const struct schema *schema, const void *record)
{
    for (const struct field *field = schema->fields; field->key; field++)
        json_object_set_new_nocheck(object, field->key,
                                    field_to_json(field, record) ?: json_null());
}

static int append(const char *text, size_t length, void *out)
{
    g_string_append_len(out, text, (gssize)length);
    return 0;
}

static bool render_json(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                        GString *out, GError **error G_GNUC_UNUSED)
{
    json_auto_t *root = json_pack("{s:s, s:i}", "format", FORMAT_NAME, "version", PROFILE_VERSION);

    add_fields(root, &profile_schema, profile);
    /* In ASCII, no name can hold a terminal's control codes. */
    json_dump_callback(root, append, out,
                       JSON_INDENT(1) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(DBL_DIG));
    g_string_append_c(out, '\n');
    return true;
}

const struct format json_format = {".json", false, render_json};

static bool read_record(const json_t *object, const struct schema *schema, void *record,
                        GError **error);

static bool read_figure(const json_t *value, int64_t *figure, GError **error)
{
    double number = json_number_value(value);

    /* Tools that keep numbers as doubles write 5.0 and 1e+17. */
    if (!json_is_number(value) || number < 0 ||
        (json_is_real(value) && (number >= 0x1p63 || number != (double)(int64_t)number)))
        return FAIL(error, " must be null or a whole number that is not negative");
    *figure = json_is_integer(value) ? json_integer_value(value) : (int64_t)number;
    return true;
}

static bool read_numbers(const json_t *array, GArray **numbers, GError **error)
{
    if (!json_is_array(array) || json_array_size(array) % 2)
        return FAIL(error, " must be a list of pairs of numbers");
    *numbers = g_array_sized_new(false, false, sizeof(int64_t), json_array_size(array));
    g_array_set_size(*numbers, json_array_size(array));
    for (guint i = 0; i < (*numbers)->len; i++)
        if (!read_figure(json_array_get(array, i), &g_array_index(*numbers, int64_t, i), error))
            return false;
    return true;
}

static bool read_list(const json_t *array, const struct schema *schema, GPtrArray *list,
                      GError **error)
{
    if (!json_is_array(array))
        return FAIL(error, " must be a list");
    for (size_t i = 0; i < json_array_size(array); i++) {
        if (!read_record(json_array_get(array, i), schema, record_append(list, schema), error)) {
            g_prefix_error(error, "[%zu]", i);
            return false;
        }
    }
    return true;
}

static bool read_field(const json_t *value, const struct field *field, void *record, GError **error)
{
    /* A key that a later release adds is absent from the files of earlier ones. */
    if (!value || json_is_null(value))
        return field->type != FIELD_TEXT || FAIL(error, " is missing");
    if (field->type == FIELD_LABEL && json_is_integer(value)) {
        FIELD_OF(char *, record, field) =
            g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
        return true;
    }
    switch (field->type) {
    case FIELD_FIGURE:
        return read_figure(value, &FIELD_OF(int64_t, record, field), error);
    case FIELD_RATIO:
        FIELD_OF(double, record, field) = json_number_value(value);
        return (json_is_number(value) && json_number_value(value) >= 0) ||
               FAIL(error, " must be null or a number that is not negative");
    case FIELD_FLAG:
        FIELD_OF(bool, record, field) = json_is_true(value);
        return json_is_boolean(value) || FAIL(error, " must be true or false");
    case FIELD_RECORD:
        return read_record(value, field->schema, &FIELD_OF(char, record, field), error);
    case FIELD_OPTIONAL_RECORD:
        return read_record(value, field->schema,
                           FIELD_OF(void *, record, field) = record_new(field->schema), error);
    case FIELD_NUMBERS:
        return read_numbers(value, &FIELD_OF(GArray *, record, field), error);
    case FIELD_LIST:
        return read_list(value, field->schema, FIELD_OF(GPtrArray *, record, field), error);
    default:
        FIELD_OF(char *, record, field) = g_strdup(json_string_value(value));
        return json_is_string(value) || FAIL(error, " must be a string");
    }
}

/* An error's message grows into the path of the bad value. */
static bool read_record(const json_t *object, const struct schema *schema, void *record,
                        GError **error)
{
    if (!json_is_object(object))
        return FAIL(error, " must be an object");
    for (const struct field *field = schema->fields; field->key; field++) {
        if (!read_field(json_object_get(object, field->key), field, record, error)) {
            g_prefix_error(error, ".%s", field->key);
            return false;
        }
    }
    return true;
}

static bool check_header(const json_t *root, GError **error)
{
    int64_t version = 0;

    if (g_strcmp0(json_string_value(json_object_get(root, "format")), FORMAT_NAME) != 0)
        return FAIL(error, "this is JSON, but not a bpfprof profile");
    if (!read_figure(json_object_get(root, "version"), &version, NULL) || !version)
        return FAIL(error, "the profile has no valid version");
    if (version > PROFILE_VERSION)
        return FAIL(error,
                    "the profile has format version %" PRId64
                    ", and this bpfprof reads up to %d. Use a newer one",
                    version, PROFILE_VERSION);
    return true;
}

struct profile *json_parse_profile(const GString *text, GError **error)
{
    json_error_t syntax;
    json_auto_t *root = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &syntax);

    if (!root) {
        (void)FAIL(error, "%s: line %d: %s",
                   json_error_code(&syntax) == json_error_premature_end_of_input
                       ? "the profile is cut short"
                       : "not a .json profile",
                   syntax.line, syntax.text);
        return NULL;
    }

    struct profile *profile = profile_new();

    if (check_header(root, error) && read_record(root, &profile_schema, profile, error))
        return profile;
    profile_free(profile);
    return NULL;
}
