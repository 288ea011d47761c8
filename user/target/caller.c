#include "target/caller.h"

#include <glib.h>
#include <grp.h>
#include <pwd.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <unistd.h>

static bool id_from_environment(const char *variable, unsigned *id)
{
    guint64 value = 0;
    const char *text = getenv(variable);
    bool valid = text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, &value, NULL);

    *id = value;
    return valid;
}

/* Also takes on the caller's other groups, which make no difference to what root may do. */
static bool called_through_sudo(uid_t *uid, gid_t *gid)
{
    const char *name = getenv("SUDO_USER");

    if (geteuid() != 0 || !id_from_environment("SUDO_UID", uid) ||
        !id_from_environment("SUDO_GID", gid))
        return false;
    if (!name || initgroups(name, *gid))
        setgroups(0, NULL);
    return true;
}

bool caller_become(void)
{
    uid_t uid;
    gid_t gid;

    if (!called_through_sudo(&uid, &gid))
        return true;

    /* sudo has pointed these at root, whose home the user can't write to. */
    const struct passwd *user = getpwuid(uid);

    if (user) {
        setenv("HOME", user->pw_dir, true);
        setenv("USER", user->pw_name, true);
        setenv("LOGNAME", user->pw_name, true);
    }
    return setgid(gid) == 0 && setuid(uid) == 0;
}

void caller_begin_file_access(void)
{
    uid_t uid;
    gid_t gid;

    if (called_through_sudo(&uid, &gid)) {
        setfsgid(gid);
        setfsuid(uid);
    }
}

void caller_end_file_access(void)
{
    setfsuid(geteuid());
    setfsgid(getegid());
}
