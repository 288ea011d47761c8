/* Takes an option's argument and, after a newline, a symbol's name. */
#include "cli/options.h"
#include "fuzz.h"
#include "report/units.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = text_of(data, size);
    g_auto(GStrv) lines = g_strsplit(g_string_append_c(text, '\n')->str, "\n", 3);

    if (g_strv_length(lines) < 2)
        return 0;

    struct pattern *pattern = pattern_new(lines[0]);
    g_auto(SymbolNames) names = {.mangled = lines[1]};
    g_autofree char *shown = printable(full_name(&names));

    g_assert(g_utf8_validate(shown, -1, NULL) && !strchr(shown, '\033'));
    pattern_covers(pattern, &(struct object){.path = lines[1]});
    g_assert(pattern_matches(pattern, &names) || !g_str_equal(pattern->glob, lines[1]));
    g_free(pattern_explain_miss(pattern, NULL));
    pattern_free(pattern);

    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++) {
        struct custom_function function = {0};

        custom_function_parse(lines[0], role, &function);
        pattern_free(function.pattern);
    }

    int64_t ns;

    steal_rule_parse(lines[0], &(struct steal_rule){0});
    g_assert(!parse_duration(lines[0], &ns) || ns > 0);
    return 0;
}
