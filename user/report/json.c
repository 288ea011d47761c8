/* Writes the stored form of a profile, a row to a line. */
#include "report/json.h"

#include <float.h>
#include <jansson.h>

#include "profile/schema.h"
#include "report/format.h"

void json_append_string(GString *out, const char *text)
{
    const char *end = text;

    while (end && g_ascii_isprint(*end) && *end != '"' && *end != '\\' && *end != '<')
        end++;
    if (end && !*end) {
        g_string_append_c(out, '"');
        g_string_append_len(out, text, end - text);
        g_string_append_c(out, '"');
        return;
    }

    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    json_auto_t *value = json_string(valid) ?: json_null();
    char *quoted = json_dumps(value, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

    for (const char *at = quoted; *at; at++)
        if (*at == '<')
            g_string_append(out, "\\u003c");
        else
            g_string_append_c(out, *at);
    free(quoted);
}

/* Most of a profile is figures, and printf takes several times as long. */
void json_append_figure(GString *out, int64_t figure)
{
    char digits[sizeof("9223372036854775807")], *end = digits + sizeof(digits), *at = end;

    if (figure < 0) {
        g_string_append(out, "null");
        return;
    }
    do
        *--at = (char)('0' + figure % 10);
    while (figure /= 10);
    g_string_append_len(out, at, end - at);
}

void json_append_ratio(GString *out, double ratio)
{
    if (ratio < 0)
        g_string_append(out, "null");
    else
        g_string_append_printf(out, "%.*g", ratio < 1e300 ? DBL_DIG : DBL_DECIMAL_DIG, ratio);
}

void json_begin_item(GString *out)
{
    char last = out->str[out->len - 1];

    if (last != '[' && last != '{')
        g_string_append_c(out, ',');
}

void json_append_numbers(GString *out, const GArray *numbers)
{
    g_string_append(out, numbers ? "[" : "null");
    for (guint i = 0; numbers && i < numbers->len; i++) {
        json_begin_item(out);
        json_append_figure(out, g_array_index(numbers, int64_t, i));
    }
    g_string_append(out, numbers ? "]" : "");
}

static void append_label(GString *out, const char *label)
{
    guint64 number;

    if (label && g_ascii_string_to_unsigned(label, 10, 0, G_MAXINT32, &number, NULL))
        json_append_figure(out, (int64_t)number);
    else
        json_append_string(out, label);
}

static void begin_line(GString *out, int depth)
{
    json_begin_item(out);
    g_string_append_c(out, '\n');
    while (depth-- > 0)
        g_string_append_c(out, ' ');
}

static void append_fields(GString *out, const struct schema *schema, const void *record, int depth);

static void append_record(GString *out, const struct schema *schema, const void *record, int depth)
{
    g_string_append(out, record ? "{" : "null");
    if (record)
        append_fields(out, schema, record, depth);
}

static void append_list(GString *out, const struct schema *schema, const GPtrArray *list, int depth)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < list->len; i++) {
        begin_line(out, depth + 1);
        append_record(out, schema, list->pdata[i], depth + 1);
    }
    g_string_append_c(out, ']');
}

static void append_value(GString *out, const struct field *field, const void *member, int depth)
{
    switch (field->type) {
    case FIELD_FIGURE:
        return json_append_figure(out, *(const int64_t *)member);
    case FIELD_RATIO:
        return json_append_ratio(out, *(const double *)member);
    case FIELD_LABEL:
        return append_label(out, *(char *const *)member);
    case FIELD_FLAG:
        g_string_append(out, *(const bool *)member ? "true" : "false");
        return;
    case FIELD_RECORD:
        return append_record(out, field->schema, member, depth);
    case FIELD_OPTIONAL_RECORD:
        return append_record(out, field->schema, *(void *const *)member, depth);
    case FIELD_NUMBERS:
        return json_append_numbers(out, *(GArray *const *)member);
    case FIELD_LIST:
        return append_list(out, field->schema, *(GPtrArray *const *)member, depth);
    default:
        return json_append_string(out, *(char *const *)member);
    }
}

/* And the closing brace. */
static void append_fields(GString *out, const struct schema *schema, const void *record, int depth)
{
    for (const struct field *field = schema->fields; field->key; field++) {
        if (schema == &profile_schema || field->type == FIELD_LIST)
            begin_line(out, depth + 1);
        else if (field != schema->fields)
            g_string_append(out, ", ");
        g_string_append_c(out, '"');
        g_string_append(out, field->key);
        g_string_append(out, "\": ");
        append_value(out, field, &FIELD_OF(char, record, field), depth + 1);
    }
    g_string_append(out, schema == &profile_schema ? "\n}\n" : "}");
}

static bool render_json(const struct profile *profile, const GString *old G_GNUC_UNUSED,
                        GString *out, GError **error G_GNUC_UNUSED)
{
    g_string_append_printf(out, "{\n \"format\": \"%s\",\n \"version\": %d", FORMAT_NAME,
                           PROFILE_VERSION);
    append_fields(out, &profile_schema, profile, 0);
    return true;
}

const struct format json_format = {".json", false, render_json};
