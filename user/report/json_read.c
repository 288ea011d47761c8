/*
 * Reads a profile straight into the model: a tree of the whole file would take ten times its size.
 * Only brackets and the plainest values are read here. Jansson gets every other value, and the
 * whole of a small file when something is wrong with it.
 */
#include <inttypes.h>
#include <jansson.h>

#include "fail.h"
#include "profile/schema.h"
#include "report/format.h"
#include "report/json.h"

#define MAX_PLAIN_DIGITS 18
#define MAX_ROWS 10000000
#define LARGEST_TREE_BYTES (64 << 20)

struct reader {
    const char *at, *end; /* a null byte follows the end */
    json_t *header;       /* the outermost object's keys that are no fields */
    guint rows;
};

static char peek(struct reader *reader)
{
    while (*reader->at == ' ' || *reader->at == '\n' || *reader->at == '\r' || *reader->at == '\t')
        reader->at++;
    return *reader->at;
}

static bool take(struct reader *reader, const char *token)
{
    if (peek(reader) != *token || strncmp(reader->at, token, strlen(token)) != 0)
        return false;
    reader->at += strlen(token);
    return true;
}

static json_t *take_any(struct reader *reader)
{
    json_error_t result;
    json_t *value = json_loadb(reader->at, reader->end - reader->at,
                               JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &result);

    if (value)
        reader->at += result.position;
    return value;
}

static char *take_string(struct reader *reader)
{
    if (peek(reader) != '"')
        return NULL;

    const char *start = reader->at + 1, *end = start;

    while (g_ascii_isprint(*end) && *end != '"' && *end != '\\')
        end++;
    if (*end == '"') {
        reader->at = end + 1;
        return g_strndup(start, end - start);
    }

    json_auto_t *value = take_any(reader);

    return g_strdup(json_string_value(value));
}

static bool figure_of(const json_t *value, int64_t *figure)
{
    double number = json_number_value(value);

    /* Tools that keep numbers as doubles write 5.0 and 1e+17. */
    if (!json_is_number(value) || number < 0 ||
        (json_is_real(value) && (number >= 0x1p63 || number != (double)(int64_t)number)))
        return false;
    *figure = json_is_integer(value) ? json_integer_value(value) : (int64_t)number;
    return true;
}

static bool read_figure(struct reader *reader, int64_t *figure, GError **error)
{
    int digits = 0;

    peek(reader);
    for (*figure = 0; digits < MAX_PLAIN_DIGITS && g_ascii_isdigit(reader->at[digits]); digits++)
        *figure = *figure * 10 + (reader->at[digits] - '0');
    if (digits && !g_ascii_isalnum(reader->at[digits]) && reader->at[digits] != '.' &&
        (digits == 1 || *reader->at != '0')) {
        reader->at += digits;
        return true;
    }

    json_auto_t *value = take_any(reader);

    return figure_of(value, figure) ||
           FAIL(error, " must be null or a whole number that is not negative");
}

static bool read_ratio(struct reader *reader, double *ratio, GError **error)
{
    json_auto_t *value = take_any(reader);

    *ratio = json_number_value(value);
    return (json_is_number(value) && *ratio >= 0) ||
           FAIL(error, " must be null or a number that is not negative");
}

static bool read_label(struct reader *reader, char **label, GError **error)
{
    json_auto_t *value = take_any(reader);

    *label = json_is_integer(value)
                 ? g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value))
                 : g_strdup(json_string_value(value));
    return *label || FAIL(error, " must be a string");
}

/* Whether another item follows in a list or object. Its caller takes the closing bracket. */
static bool has_item(struct reader *reader, guint count, char closer)
{
    return count ? take(reader, ",") : peek(reader) != closer;
}

static bool read_numbers(struct reader *reader, GArray *numbers, GError **error)
{
    bool is_list = take(reader, "[");

    for (int64_t number; is_list && has_item(reader, numbers->len, ']');
         g_array_append_val(numbers, number))
        if (!read_figure(reader, &number, error))
            return false;
    return (is_list && take(reader, "]") && numbers->len % 2 == 0) ||
           FAIL(error, " must be a list of pairs of numbers");
}

static bool read_record(struct reader *reader, const struct schema *schema, void *record,
                        GError **error);

static bool read_list(struct reader *reader, const struct schema *schema, GPtrArray *list,
                      GError **error)
{
    bool is_list = take(reader, "[");

    while (is_list && has_item(reader, list->len, ']')) {
        /* An empty row takes three bytes in the file, and a hundred times that here. */
        if (++reader->rows > MAX_ROWS)
            return FAIL(error, " is too long");
        if (!read_record(reader, schema, record_append(list, schema), error)) {
            g_prefix_error(error, "[%u]", list->len - 1);
            return false;
        }
    }
    return (is_list && take(reader, "]")) || FAIL(error, " must be a list");
}

static bool read_field(struct reader *reader, const struct field *field, void *record,
                       GError **error)
{
    void *member = &FIELD_OF(char, record, field);

    if (take(reader, "null"))
        return true;
    switch (field->type) {
    case FIELD_FIGURE:
        return read_figure(reader, member, error);
    case FIELD_RATIO:
        return read_ratio(reader, member, error);
    case FIELD_LABEL:
        return read_label(reader, member, error);
    case FIELD_FLAG:
        *(bool *)member = take(reader, "true");
        return *(bool *)member || take(reader, "false") || FAIL(error, " must be true or false");
    case FIELD_RECORD:
        return read_record(reader, field->schema, member, error);
    case FIELD_OPTIONAL_RECORD:
        *(void **)member = record_new(field->schema);
        return read_record(reader, field->schema, *(void **)member, error);
    case FIELD_NUMBERS:
        *(GArray **)member = g_array_new(false, false, sizeof(int64_t));
        return read_numbers(reader, *(GArray **)member, error);
    case FIELD_LIST:
        return read_list(reader, field->schema, *(GPtrArray **)member, error);
    default:
        *(char **)member = take_string(reader);
        return *(char **)member || FAIL(error, " must be a string");
    }
}

/* Null for a key that is no field, whose value is then passed over too. */
static const struct field *take_key(struct reader *reader, const struct schema *schema,
                                    const struct field *likely, bool *is_valid)
{
    g_autofree char *key = take_string(reader);

    *is_valid = key && take(reader, ":");
    if (!*is_valid)
        return NULL;
    if (g_strcmp0(likely->key, key) == 0)
        return likely;
    for (const struct field *field = schema->fields; field->key; field++)
        if (g_str_equal(field->key, key))
            return field;

    json_auto_t *value = take_any(reader);

    *is_valid = value;
    if (schema == &profile_schema)
        json_object_set(reader->header, key, value);
    return NULL;
}

/* An error's message grows into the path of the bad value. A key that is absent counts as null. */
static bool read_record(struct reader *reader, const struct schema *schema, void *record,
                        GError **error)
{
    const struct field *likely = schema->fields;
    bool is_valid = take(reader, "{");
    uint64_t seen = 0;

    for (guint count = 0; is_valid && has_item(reader, count, '}'); count++) {
        const struct field *field = take_key(reader, schema, likely, &is_valid);

        if (!field)
            continue;
        if (seen >> (field - schema->fields) & 1)
            return FAIL(error, ".%s comes twice", field->key);
        if (!read_field(reader, field, record, error)) {
            g_prefix_error(error, ".%s", field->key);
            return false;
        }
        seen |= 1ULL << (field - schema->fields);
        likely = field + 1;
    }
    if (!is_valid || !take(reader, "}"))
        return FAIL(error, " must be an object");
    for (const struct field *field = schema->fields; field->key; field++)
        if (field->type == FIELD_TEXT && !FIELD_OF(char *, record, field))
            return FAIL(error, ".%s is missing", field->key);
    return true;
}

static bool check_header(const json_t *root, GError **error)
{
    int64_t version = 0;

    if (g_strcmp0(json_string_value(json_object_get(root, "format")), FORMAT_NAME) != 0)
        return FAIL(error, "this is JSON, but not a bpfprof profile");
    if (!figure_of(json_object_get(root, "version"), &version) || !version)
        return FAIL(error, "the profile has no valid version");
    if (version > PROFILE_VERSION)
        return FAIL(error,
                    "the profile has format version %" PRId64
                    ", and this bpfprof reads up to %d. Use a newer one",
                    version, PROFILE_VERSION);
    return true;
}

static bool check_syntax_and_header(const GString *text, GError **error)
{
    json_error_t syntax;
    json_auto_t *root = json_loadb(text->str, text->len, JSON_REJECT_DUPLICATES, &syntax);

    if (root)
        return check_header(root, error);
    if (!text->len)
        return FAIL(error, "the file is empty, or was cut short");
    if (json_error_code(&syntax) == json_error_stack_overflow)
        return FAIL(error, "line %d is nested over the limit of %d levels", syntax.line,
                    JSON_PARSER_MAX_DEPTH);

    /* A cut inside a word or a number is a bad token to jansson. */
    bool is_cut = json_error_code(&syntax) == json_error_premature_end_of_input ||
                  ((size_t)syntax.position == text->len && *text->str == '{' &&
                   json_error_code(&syntax) == json_error_invalid_syntax &&
                   !strchr("}\n", text->str[text->len - 1]));

    return FAIL(error, "%s: line %d: %s",
                is_cut ? "the profile is cut short" : "not a .json profile", syntax.line,
                syntax.text);
}

struct profile *json_parse_profile(const GString *text, GError **error)
{
    json_auto_t *header = json_object();
    struct reader reader = {text->str, text->str + text->len, .header = header};
    g_autoptr(Profile) profile = profile_new();
    g_autoptr(GError) bad_value = NULL;

    if (read_record(&reader, &profile_schema, profile, &bad_value) &&
        ((!peek(&reader) && reader.at == reader.end) ||
         FAIL(&bad_value, "more follows the profile")))
        return check_header(header, error) ? g_steal_pointer(&profile) : NULL;
    if (reader.rows > MAX_ROWS)
        (void)FAIL(error, "the profile is over the limit of %d rows", MAX_ROWS);
    else if (text->len > LARGEST_TREE_BYTES)
        (void)FAIL(error, "the profile is damaged or cut short at byte %td of %zu: %s",
                   reader.at - text->str, text->len, bad_value->message);
    else if (check_syntax_and_header(text, error))
        g_propagate_error(error, g_steal_pointer(&bad_value));
    return NULL;
}
