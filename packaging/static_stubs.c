/*
 * In a static binary these would load the host's libraries, which belong to another glibc. libdw
 * looks for libdebuginfod at every start; GLib's lookups of users are linked in but never called.
 */
#include <errno.h>
#include <pwd.h>
#include <stddef.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl*,misc-*): the linker's --wrap names them. */
void *__wrap_dlopen(void)
{
    return NULL;
}

struct passwd *__wrap_getpwuid(void)
{
    return NULL;
}

int __wrap_getpwuid_r(void)
{
    return ENOSYS;
}

int __wrap_getpwnam_r(void)
{
    return ENOSYS;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl*,misc-*) */
