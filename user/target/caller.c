#include "target/caller.h"

#include <glib.h>
#include <grp.h>
#include <stdlib.h>
#include <sys/fsuid.h>
#include <unistd.h>

#include "target/capabilities.h"

enum {
    PASSWD_NAME = 0,
    PASSWD_HOME = 5,
};

static struct {
    uid_t uid; /* 0 if bpfprof acts for itself */
    gid_t gid;
    GArray *groups;
    GStrv passwd; /* null if the user has no entry */
} caller;

static bool parse_id(const char *text, unsigned *id)
{
    guint64 value = 0;
    bool valid = text && g_ascii_string_to_unsigned(text, 10, 0, G_MAXUINT32 - 1, &value, NULL);

    *id = value;
    return valid;
}

/*
 * The host's own tools look users up, since a static binary can't load the modules for LDAP and
 * the like. Returns no words on failure.
 */
static GStrv words_from(const char *tool, const char *what, const char *separator)
{
    g_autofree char *uid = g_strdup_printf("%u", caller.uid);
    const char *command[] = {tool, what, uid, NULL};
    g_autofree char *text = NULL;

    g_spawn_sync(NULL, (char **)command, NULL, G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL, &text, NULL,
                 NULL, NULL);
    return g_strsplit(text ? g_strchomp(text) : "", separator, -1);
}

void caller_identify(void)
{
    uid_t uid;

    if (geteuid() != 0 || !parse_id(getenv("SUDO_UID"), &uid) || uid == 0 ||
        !parse_id(getenv("SUDO_GID"), &caller.gid))
        return;
    caller.uid = uid;
    caller.groups = g_array_new(false, false, sizeof(gid_t));

    g_auto(GStrv) passwd = words_from("/usr/bin/getent", "passwd", ":");
    g_auto(GStrv) groups = words_from("/usr/bin/id", "-G", " ");
    gid_t group;

    if (g_strv_length(passwd) > PASSWD_HOME)
        caller.passwd = g_steal_pointer(&passwd);
    for (char **word = groups; parse_id(*word, &group); word++)
        g_array_append_val(caller.groups, group);
}

const char *caller_name(void)
{
    if (!caller.uid)
        return NULL;
    return caller.passwd ? caller.passwd[PASSWD_NAME] : getenv("SUDO_UID");
}

/* They make no difference to what root may do, so they are never given back. */
static bool take_groups(void)
{
    return setgroups(caller.groups->len, (const gid_t *)caller.groups->data) == 0;
}

bool caller_become(void)
{
    if (!caller.uid) {
        if (geteuid() != 0)
            capabilities_withhold();
        return true;
    }
    /* sudo has pointed these at root, whose home the user can't write to. */
    if (caller.passwd) {
        setenv("HOME", caller.passwd[PASSWD_HOME], true);
        setenv("USER", caller.passwd[PASSWD_NAME], true);
        setenv("LOGNAME", caller.passwd[PASSWD_NAME], true);
    }
    return take_groups() && setgid(caller.gid) == 0 && setuid(caller.uid) == 0;
}

void caller_begin_file_access(void)
{
    if (!caller.uid)
        return;
    take_groups();
    setfsgid(caller.gid);
    setfsuid(caller.uid);
}

void caller_end_file_access(void)
{
    setfsuid(geteuid());
    setfsgid(getegid());
}
