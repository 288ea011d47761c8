#include "report/files.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "report/format.h"

#define MAX_INPUT_MIB 1024
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static const struct format *const formats[] = {&json_format,  &perf_format,   &html_format,
                                               &csv_format,   &folded_format, &callgrind_format,
                                               &trace_format, &dot_format,    &prom_format};

/* The longest ending wins, so that a trace does not pass for a profile. */
const struct format *format_of(const char *path)
{
    g_autofree char *name = g_ascii_strdown(path, -1);
    const struct format *found = NULL;

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        if (g_str_has_suffix(name, formats[i]->ending) &&
            (!found || strlen(formats[i]->ending) > strlen(found->ending)))
            found = formats[i];
    return found;
}

bool output_has_known_ending(const char *path, GError **error)
{
    g_autoptr(GString) endings = g_string_new(NULL);

    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++)
        g_string_append_printf(endings, " %s", formats[i]->ending);
    return format_of(path) ||
           FAIL(error, "%s: no format has this ending. Use one of%s", path, endings->str);
}

bool output_folds(const char *path)
{
    return format_of(path)->folds;
}

static bool read_text(const char *path, GString *text, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    char chunk[1 << 16];
    ssize_t length = -1;

    /* In chunks, so that a pipe or a device meets the limit too. */
    while (fd >= 0 && text->len <= MAX_INPUT_MIB << 20 &&
           (length = read(fd, chunk, sizeof(chunk))) > 0)
        g_string_append_len(text, chunk, length);

    int cause = errno;

    close(fd);
    if (length < 0)
        return FAIL(error, "%s", g_strerror(cause));
    if (length > 0)
        return FAIL(error, "the file is over the limit of %d MiB", MAX_INPUT_MIB);
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    return true;
}

struct profile *profile_read(const char *path, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    struct profile *profile = read_text(path, text, error) ? json_parse_profile(text, error) : NULL;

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
    if (!read_text(path, text, error) || !(timings = perf_parse_timings(text, error)))
        g_prefix_error(error, "can't read %s: ", path);
    return timings;
}

static bool can_replace(const char *path, GError **error)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return true;
    if (!S_ISREG(file.st_mode))
        return FAIL(error, "it is not a plain file. Choose another name");
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ||
           FAIL(error, "%s. Choose another name", g_strerror(errno));
}

static bool set_contents(const char *path, const GString *content, GError **error)
{
    struct stat file;
    mode_t mode = stat(path, &file) == 0 ? file.st_mode & ACCESSPERMS : DEFFILEMODE;

    return g_file_set_contents_full(path, content->str, (gssize)content->len,
                                    G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, error);
}

/* A null profile stands for a trial, which goes through everything but the last step. */
static bool replace_file(const char *path, const struct profile *profile, GError **error)
{
    const struct format *format = format_of(path);
    g_autoptr(GString) old = format->folds && access(path, F_OK) == 0 ? g_string_new(NULL) : NULL;
    g_autoptr(GString) content = g_string_new(NULL);
    g_autoptr(Profile) empty = profile_new();

    return can_replace(path, error) && (!old || read_text(path, old, error)) &&
           format->render(profile ?: empty, old, content, error) &&
           (!profile || set_contents(path, content, error));
}

bool output_write_text(const char *path, const GString *content, GError **error)
{
    if (can_replace(path, error) && set_contents(path, content, error))
        return true;
    g_prefix_error(error, "can't write %s: ", path);
    return false;
}

static bool can_create_beside(const char *path, GError **error)
{
    g_autofree char *trial = g_strconcat(path, ".XXXXXX", NULL);
    int fd = g_mkstemp(trial);

    if (fd < 0)
        return FAIL(error, "%s. Choose a folder that exists and that you can write to",
                    g_strerror(errno));
    close(fd);
    unlink(trial);
    return true;
}

bool output_check(const char *path, GError **error)
{
    if (can_create_beside(path, error) && replace_file(path, NULL, error))
        return true;
    g_prefix_error(error, "can't write %s: ", path);
    return false;
}

bool output_write(const char *path, const struct profile *profile, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(path);
    int lock = open(folder, O_DIRECTORY | O_CLOEXEC);

    /* Runs that fold at once take turns. The file can't hold the lock, since it is replaced. */
    if (format_of(path)->folds)
        flock(lock, LOCK_EX);

    bool written = replace_file(path, profile, error);

    close(lock);
    if (!written)
        g_prefix_error(error, "can't write %s: ", path);
    return written;
}
