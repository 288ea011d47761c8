/* docs/profile.schema.json says what the model saves. With UPDATE_SCHEMA set, this rewrites it. */
#include "sample_profile.h"

#define PATH "docs/profile.schema.json"
#define MOST_FIELDS 64 /* the reader has a bit for each */

struct definitions {
    GString *text;
    GHashTable *names; /* by schema */
};

static void append_properties(GString *out, const struct schema *schema, const char *owner,
                              struct definitions *definitions);

/* A kind of row is named after the first key that holds it. */
static const char *define(const struct field *field, const char *owner,
                          struct definitions *definitions)
{
    const char *known = g_hash_table_lookup(definitions->names, field->schema);

    if (known)
        return known;

    char *name = owner ? g_strjoin(".", owner, field->key, NULL) : g_strdup(field->key);
    g_autoptr(GString) properties = g_string_new(NULL);

    g_hash_table_insert(definitions->names, (void *)field->schema, name);
    append_properties(properties, field->schema, name, definitions);
    g_string_append_printf(
        definitions->text,
        ",\n\"%s\": {\"type\": \"object\", \"properties\": {\n%s}, \"required\": [", name,
        properties->str);
    for (const struct field *inner = field->schema->fields; inner->key; inner++)
        if (inner->type == FIELD_TEXT)
            g_string_append_printf(definitions->text, "%s\"%s\"",
                                   g_str_has_suffix(definitions->text->str, "[") ? "" : ", ",
                                   inner->key);
    g_string_append(definitions->text, "]}");
    return name;
}

static void append_properties(GString *out, const struct schema *schema, const char *owner,
                              struct definitions *definitions)
{
    static const char *const types[] = {
        [FIELD_FIGURE] = "{\"$ref\": \"#/$defs/figure\"}",
        [FIELD_RATIO] = "{\"type\": [\"number\", \"null\"], \"minimum\": 0}",
        [FIELD_TEXT] = "{\"type\": \"string\"}",
        [FIELD_OPTIONAL_TEXT] = "{\"type\": [\"string\", \"null\"]}",
        [FIELD_LABEL] = "{\"type\": [\"string\", \"integer\", \"null\"]}",
        [FIELD_FLAG] = "{\"type\": \"boolean\"}",
        [FIELD_NUMBERS] =
            "{\"type\": [\"array\", \"null\"], \"items\": {\"type\": \"integer\", \"minimum\": 0}}",
        [FIELD_RECORD] = "{\"$ref\": \"#/$defs/NAME\"}",
        [FIELD_OPTIONAL_RECORD] =
            "{\"anyOf\": [{\"type\": \"null\"}, {\"$ref\": \"#/$defs/NAME\"}]}",
        [FIELD_LIST] = "{\"type\": \"array\", \"items\": {\"$ref\": \"#/$defs/NAME\"}}",
    };

    for (const struct field *field = schema->fields; field->key; field++) {
        assert_true(field - schema->fields < MOST_FIELDS);
        g_string_append_printf(out, "  \"%s\": %s%s\n", field->key, types[field->type],
                               field[1].key ? "," : "");
        if (field->schema)
            g_string_replace(out, "NAME", define(field, owner, definitions), 1);
    }
}

static void the_published_schema_is_the_models(void **state)
{
    g_autoptr(GHashTable) names = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GString) definitions =
        g_string_new("\"figure\": {\"type\": [\"integer\", \"null\"], \"minimum\": 0}");
    g_autoptr(GString) expected = g_string_new(
        "{\n\"$schema\": \"https://json-schema.org/draft/2020-12/schema\",\n"
        "\"title\": \"A bpfprof profile\",\n"
        "\"description\": \"formats.md defines the figures. Later releases may add keys.\",\n"
        "\"type\": \"object\",\n\"required\": [\"format\", \"version\"],\n\"properties\": {\n"
        "  \"format\": {\"const\": \"bpfprof\"},\n  \"version\": {\"const\": " G_STRINGIFY(
            PROFILE_VERSION) "},\n");
    g_autofree char *published = NULL;

    append_properties(expected, &profile_schema, NULL, &(struct definitions){definitions, names});
    g_string_append_printf(expected, "},\n\"$defs\": {\n%s\n}\n}\n", definitions->str);
    if (g_getenv("UPDATE_SCHEMA"))
        assert_true(g_file_set_contents(PATH, expected->str, -1, NULL));
    assert_true(g_file_get_contents(PATH, &published, NULL, NULL));
    if (!g_str_equal(published, expected->str))
        fail_msg(PATH " is out of date. Run: UPDATE_SCHEMA=1 make unit");
}

RUN_TESTS(TEST(the_published_schema_is_the_models))
