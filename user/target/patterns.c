#include "target/patterns.h"

#include <fnmatch.h>

#include "target/demangle.h"

#define MAX_OFFERS 3
#define MAX_OFFERED_LENGTH 100 /* of all but the nearest */
#define MAX_COMPARED_LENGTH 64

struct pattern *pattern_new(const char *text)
{
    struct pattern *pattern = g_new0(struct pattern, 1);
    /* A colon after any of these, or next to another, is part of a name. */
    size_t length = strcspn(text, ":<([");

    pattern->glob = pattern->text = g_strdup(text);
    if (length && text[length] == ':' && text[length + 1] != ':') {
        pattern->object = g_strndup(text, length);
        pattern->glob += length + 1;
    }
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    if (!pattern)
        return;
    g_free(pattern->text);
    g_free(pattern->object);
    g_free(pattern);
}

/* "ssl", "libssl" and "libssl.so.3" all stand for libssl.so.3.0. */
bool pattern_covers(const struct pattern *pattern, const struct object *object)
{
    static const char *const forms[][2] = {
        {"", ""}, {"", "[-. ]*"}, {"*/", ""}, {"*/", "[-. ]*"}, {"*/lib", "[-.]*"}};

    for (size_t i = 0; pattern->object && i < G_N_ELEMENTS(forms); i++) {
        g_autofree char *glob = g_strconcat(forms[i][0], pattern->object, forms[i][1], NULL);

        if (fnmatch(glob, object->path, 0) == 0)
            return true;
    }
    return !pattern->object;
}

void symbol_names_clear(struct symbol_names *names)
{
    g_free(names->plain);
    g_free(names->full);
}

const char *plain_name(struct symbol_names *names)
{
    if (!names->plain) {
        /* The version of a symbol is no part of its name. */
        g_autofree char *bare = g_strndup(names->mangled, strcspn(names->mangled, "@"));

        names->plain = demangle(bare, false);
    }
    return names->plain;
}

const char *full_name(struct symbol_names *names)
{
    if (!is_mangled(names->mangled))
        return plain_name(names);
    if (!names->full)
        names->full = demangle(names->mangled, true);
    return names->full;
}

/* A name such as operator[] is meant as it stands. */
static bool glob_matches(const char *glob, const char *name)
{
    return g_str_equal(glob, name) || fnmatch(glob, name, 0) == 0;
}

/* As in a debugger, a whole name may leave out its outer scopes. */
static bool ends_with_scopes(const char *name, const char *scopes)
{
    const size_t length = strlen(name), wanted = strlen(scopes);

    return length > wanted + 2 && g_str_has_suffix(name, scopes) &&
           g_str_has_prefix(name + length - wanted - 2, "::");
}

bool pattern_matches(const struct pattern *pattern, struct symbol_names *names)
{
    const char *glob = pattern->glob + (g_str_has_prefix(pattern->glob, "::") ? 2 : 0);

    if (glob_matches(glob, names->mangled))
        return true;
    if (!is_mangled(names->mangled) && !strchr(names->mangled, '@'))
        return false;
    return glob_matches(glob, plain_name(names)) ||
           ends_with_scopes(plain_name(names), pattern->glob) ||
           (strchr(glob, '(') && glob_matches(glob, full_name(names)));
}

bool pattern_takes(struct pattern *pattern, const struct object *object, struct symbol_names *names)
{
    if (pattern->last_object != object) {
        pattern->last_object = object;
        pattern->covers_last_object = pattern_covers(pattern, object);
    }

    bool takes = pattern->covers_last_object && pattern_matches(pattern, names);

    pattern->has_matched |= takes;
    return takes;
}

bool patterns_take(const GPtrArray *patterns, const struct object *object,
                   struct symbol_names *names)
{
    bool takes = false;

    for (guint i = 0; i < patterns->len; i++)
        takes |= pattern_takes(patterns->pdata[i], object, names);
    return takes;
}

/* The fewest edits, a swap of neighbours being one, that make the wanted text a part of the name.
 */
static int edits_into(const char *wanted, const char *name)
{
    int length = (int)strnlen(wanted, MAX_COMPARED_LENGTH), fewest = length;
    int columns[3][MAX_COMPARED_LENGTH + 1] = {0};

    for (int i = 0; i <= length; i++)
        columns[0][i] = i;
    for (int j = 1; name[j - 1]; j++) {
        int *now = columns[j % 3], *last = columns[(j + 2) % 3], *before = columns[(j + 1) % 3];

        for (int i = 1; i <= length; i++) {
            now[i] =
                MIN(last[i - 1] + (g_ascii_tolower(wanted[i - 1]) != g_ascii_tolower(name[j - 1])),
                    MIN(last[i], now[i - 1]) + 1);
            if (i > 1 && j > 1 && wanted[i - 1] == name[j - 2] && wanted[i - 2] == name[j - 1])
                now[i] = MIN(now[i], before[i - 2] + 1);
        }
        fewest = MIN(fewest, now[length]);
    }
    return fewest;
}

struct offer {
    char *name;
    int edits;
};

static int nearest_first(const void *left, const void *right)
{
    const struct offer *a = left, *b = right;

    return a->edits - b->edits ?: (int)strlen(a->name) - (int)strlen(b->name) ?: strcmp(a->name, b->name);
}

static void add_offers(const struct object *object, const char *wanted, GArray *offers)
{
    const GArray *symbols = object_symbols(object, SYMBOLS_ALL);

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);
        g_auto(SymbolNames) names = {.mangled = symbol->name};

        if (!symbol->is_function && !symbol->is_resolver)
            continue;

        struct offer offer = {NULL, edits_into(wanted, plain_name(&names))};

        if (offer.edits <= (int)strlen(wanted) / 3) {
            offer.name = g_steal_pointer(&names.plain);
            g_array_append_val(offers, offer);
        }
    }
}

static void clear_offer(void *offer)
{
    g_free(((struct offer *)offer)->name);
}

char *pattern_explain_miss(const struct pattern *pattern, GList *objects)
{
    g_autoptr(GArray) offers = g_array_new(false, false, sizeof(struct offer));
    g_auto(GStrv) pieces = g_strsplit_set(pattern->glob, "*?", -1);
    g_autofree char *wanted = g_strjoinv("", pieces);
    GString *text = g_string_new(NULL);
    bool has_object = false;

    g_array_set_clear_func(offers, clear_offer);
    for (; objects; objects = objects->next) {
        if (pattern_covers(pattern, objects->data)) {
            has_object = true;
            add_offers(objects->data, wanted, offers);
        }
    }
    g_array_sort(offers, nearest_first);
    g_string_printf(text, "no function matches '%s'. ", pattern->text);
    if (!has_object)
        g_string_append_printf(text, "The process has loaded no file called %s", pattern->object);
    else if (!offers->len)
        g_string_append(text, "It may be inlined, or stripped from a file with no debug file");
    for (guint i = 0, shown = 0; i < offers->len && shown < MAX_OFFERS; i++) {
        const struct offer *offer = &g_array_index(offers, struct offer, i);

        if (!i || (!g_str_equal(offer->name, offer[-1].name) &&
                   strlen(offer->name) <= MAX_OFFERED_LENGTH))
            g_string_append_printf(text, "%s%s", shown++ ? ", " : "Near it: ", offer->name);
    }
    return g_string_free(text, false);
}
