#include "report/storage.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static bool is_of_no_other_kind(const GString *start, GError **error)
{
    static const char *const kinds[][2] = {
        {"PERFILE", "Linux perf's perf.data, which bpfprof neither reads nor writes"},
        {"\xff\xfe", "UTF-16. Save it as UTF-8"},
        {"\xfe\xff", "UTF-16. Save it as UTF-8"},
        {"\x1f\x8b", "compressed. Unpack it with gunzip"},
        {"<!", "a page, which can't be read back. Save the run as .json too"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (g_str_has_prefix(start->str, kinds[i][0]))
            return FAIL(error, "this is %s", kinds[i][1]);
    return true;
}

/* In chunks, so that a pipe or a device meets the limit too. */
static bool read_all(int fd, size_t max_mib, GString *text, GError **error)
{
    struct stat file = {0};
    char chunk[1 << 16];
    ssize_t length;

    fstat(fd, &file);
    while ((length = read(fd, chunk, sizeof(chunk))) > 0) {
        g_string_append_len(text, chunk, length);
        if (!is_of_no_other_kind(text, error))
            return false;
        if (MAX(text->len, (size_t)file.st_size) > max_mib << 20)
            return FAIL(error, "the file is over the limit of %zu MiB", max_mib);
    }
    return length == 0 || FAIL(error, "%s", g_strerror(errno));
}

bool storage_read(const char *path, size_t max_mib, GString *text, GError **error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);

    if (fd < 0)
        return FAIL(error, "%s", g_strerror(errno));

    bool whole = read_all(fd, max_mib, text, error);

    close(fd);
    if (g_str_has_prefix(text->str, BYTE_ORDER_MARK))
        g_string_erase(text, 0, strlen(BYTE_ORDER_MARK));
    return whole;
}

bool storage_can_create_beside(const char *path, GError **error)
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

bool storage_can_replace(const char *path, GError **error)
{
    struct stat file;

    if (stat(path, &file) != 0)
        return true;
    if (!S_ISREG(file.st_mode))
        return FAIL(error, "it is not a plain file. Choose another name");
    return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0 ||
           FAIL(error, "%s. Choose another name", g_strerror(errno));
}

bool storage_replace(const char *path, const GString *content, GError **error)
{
    struct stat old;
    /* A file keeps its mode, so that a group can go on sharing it. A link has no say. */
    const mode_t mask = umask(0);
    const mode_t mode = lstat(path, &old) == 0 && S_ISREG(old.st_mode) ? old.st_mode & DEFFILEMODE
                                                                       : DEFFILEMODE & ~mask;
    /* Past `ulimit -f`, fail as on a full disk. */
    const sighandler_t on_too_large = signal(SIGXFSZ, SIG_IGN);
    bool replaced = g_file_set_contents_full(path, content->str, (gssize)content->len,
                                             G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, error);

    signal(SIGXFSZ, on_too_large);
    umask(mask);
    return replaced;
}

/* The file can't hold the lock, since it is replaced. Nor can its folder, on NFS. */
static char *lock_path(const char *path)
{
    return g_strconcat(path, ".bpfprof-lock", NULL);
}

int storage_begin_turn(const char *path, GError **error)
{
    g_autofree char *name = lock_path(path);

    for (;;) {
        const mode_t mask = umask(0);
        int turn = open(name, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
        struct stat held, named;

        umask(mask);
        if (turn < 0) {
            (void)FAIL(error, "can't open %s: %s", name, g_strerror(errno));
            return turn;
        }
        /* Where a file system has no locks, refusing would lose every run. */
        if (flock(turn, LOCK_EX) != 0 ||
            (fstat(turn, &held) == 0 && lstat(name, &named) == 0 && held.st_ino == named.st_ino))
            return turn;
        /* Its last holder has removed it. */
        close(turn);
    }
}

void storage_end_turn(const char *path, int turn)
{
    g_autofree char *name = lock_path(path);

    unlink(name);
    close(turn);
}
