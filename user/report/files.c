#include "report/files.h"

#include <fcntl.h>
#include <unistd.h>

#include "fail.h"
#include "report/storage.h"

#define MAX_PROFILE_MIB 1024
#define MAX_LOG_MIB 64

const struct format *const formats[] = {
    &json_format,      &perf_format,  &html_format, &csv_format,  &folded_format,
    &callgrind_format, &trace_format, &dot_format,  &prom_format, NULL};

/* The longest ending wins, so that a trace does not pass for a profile. */
const struct format *format_of(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    const struct format *found = NULL;

    for (size_t i = 0; formats[i]; i++)
        if (g_str_has_suffix(name, formats[i]->ending) &&
            (!found || strlen(formats[i]->ending) > strlen(found->ending)))
            found = formats[i];
    return found;
}

bool output_has_known_ending(const char *path, GError **error)
{
    g_autoptr(GString) endings = g_string_new(NULL);

    for (size_t i = 0; formats[i]; i++)
        g_string_append_printf(endings, " %s", formats[i]->ending);
    return format_of(path) ||
           FAIL(error, "%s: no format has this ending. Use one of%s", path, endings->str);
}

bool output_folds(const char *path)
{
    return format_of(path)->folds;
}

struct profile *profile_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct profile *profile =
        storage_read(path, MAX_PROFILE_MIB, text, error) ? json_parse_profile(text, error) : NULL;

    if (!profile)
        g_prefix_error(error, "can't read %s: ", path);
    return profile;
}

GPtrArray *timings_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    GPtrArray *timings = NULL;

    if (format_of(path) != &perf_format) {
        g_autoptr(Profile) profile = profile_read(path, error);

        return profile ? timings_of(profile) : NULL;
    }
    if (!storage_read(path, MAX_LOG_MIB, text, error) ||
        !(timings = perf_parse_timings(text, error)))
        g_prefix_error(error, "can't read %s: ", path);
    return timings;
}

/* A null profile stands for a trial, which goes through everything but the last step. */
static bool replace_file(const char *path, const struct profile *profile, GError **error)
{
    const struct format *format = format_of(path);
    g_autoptr(GString) old = format->folds && faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0
                                 ? g_string_new(NULL)
                                 : NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    g_autoptr(Profile) empty = profile_new();

    return storage_can_replace(path, error) &&
           (!old || storage_read(path, MAX_LOG_MIB, old, error)) &&
           format->render(profile ?: empty, old, content, error) &&
           (!profile || storage_replace(path, content, error));
}

static bool replace_in_turn(const char *path, const struct profile *profile, GError **error)
{
    if (!output_folds(path))
        return replace_file(path, profile, error);

    int turn = storage_begin_turn(path, error);
    bool replaced = turn >= 0 && replace_file(path, profile, error);

    if (turn >= 0)
        storage_end_turn(path, turn);
    return replaced;
}

static bool name_if_failed(bool written, const char *path, GError **error)
{
    if (!written)
        g_prefix_error(error, "can't write %s: ", path);
    return written;
}

bool output_check(const char *path, GError **error)
{
    return name_if_failed(
        storage_can_create_beside(path, error) && replace_in_turn(path, NULL, error), path, error);
}

bool output_write(const char *path, const struct profile *profile, GError **error)
{
    return name_if_failed(replace_in_turn(path, profile, error), path, error);
}

bool output_write_text(const char *path, const GString *content, GError **error)
{
    return name_if_failed(storage_can_replace(path, error) && storage_replace(path, content, error),
                          path, error);
}
