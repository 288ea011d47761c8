#include "report/units.h"

#include <glib.h>
#include <inttypes.h>
#include <stdbool.h>

#define NO_FIGURE "-"

struct unit {
    const char *name;
    double size;
};

char *format_id(int64_t id)
{
    return id < 0 ? g_strdup(NO_FIGURE) : g_strdup_printf("%" PRId64, id);
}

char *format_count(int64_t count)
{
    g_autofree char *digits = format_id(count);
    GString *text = g_string_new(digits);

    for (gssize at = (gssize)text->len - 3; at > 0; at -= 3)
        g_string_insert_c(text, at, ',');
    return g_string_free(text, false);
}

/* Three significant digits, in the smallest unit that needs no more. */
static char *format_in(const struct unit *units, int64_t figure)
{
    const struct unit *unit = units;

    if (figure < 0)
        return g_strdup(NO_FIGURE);
    while (unit[1].name && (double)figure / unit->size >= 999.5)
        unit++;

    double value = (double)figure / unit->size;
    int decimals = unit == units || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;

    return g_strdup_printf("%.*f%s", decimals, value, unit->name);
}

char *format_time(int64_t ns)
{
    static const struct unit units[] = {{"ns", 1},     {"us", 1e3},   {"ms", 1e6},    {"s", 1e9},
                                        {"min", 60e9}, {"h", 3600e9}, {"d", 86400e9}, {0}};

    return format_in(units, ns);
}

char *format_bytes(int64_t bytes)
{
    static const struct unit units[] = {{"B", 1},
                                        {"KiB", 0x1p10},
                                        {"MiB", 0x1p20},
                                        {"GiB", 0x1p30},
                                        {"TiB", 0x1p40},
                                        {"PiB", 0x1p50},
                                        {0}};

    return format_in(units, bytes);
}

char *format_percent(int64_t part, int64_t whole)
{
    if (part < 0 || whole <= 0)
        return g_strdup(NO_FIGURE);
    return g_strdup_printf("%.1f%%", 100 * (double)part / (double)whole);
}

char *format_ratio(double ratio)
{
    return ratio < 0 ? g_strdup(NO_FIGURE) : g_strdup_printf("%.*f", ratio < 99.95 ? 1 : 0, ratio);
}

char *format_count_of(int64_t count, const char *one, const char *many)
{
    g_autofree char *number = format_count(count);

    return g_strjoin(" ", number, count == 1 ? one : many, NULL);
}

char *printable(const char *text)
{
    const char *plain_end = text;

    while (g_ascii_isprint(*plain_end))
        plain_end++;
    if (!*plain_end)
        return g_strdup(text);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);

        if (character == ' ' || (g_unichar_isprint(character) && !g_unichar_isspace(character)))
            g_string_append_unichar(out, character);
        else
            g_string_append_printf(out, character < 0x100 ? "\\x%02x" : "\\u%04x", character);
    }
    return g_string_free(out, false);
}

char *printable_start(const char *text, long length)
{
    g_autofree char *whole = printable(text);

    if (g_utf8_strlen(whole, -1) <= length)
        return g_steal_pointer(&whole);
    *g_utf8_offset_to_pointer(whole, length - 1) = '\0';
    return g_strconcat(whole, "\u2026", NULL);
}

char *at_least(char *figure, bool is_lower_bound)
{
    g_autofree char *text = figure;

    return g_strconcat(text, is_lower_bound && !g_str_equal(text, "-") ? "+" : "", NULL);
}
