#include "target/host.h"

#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "monotonic.h"

#define STEAL_COLUMN 8

int64_t host_stolen_ns(void)
{
    g_autofree char *text = NULL;
    int64_t ticks = 0;

    if (!g_file_get_contents("/proc/stat", &text, NULL, NULL) || !g_str_has_prefix(text, "cpu "))
        return -1;

    char *at = text + strlen("cpu");

    for (int column = 1; column <= STEAL_COLUMN; column++)
        ticks = g_ascii_strtoll(at, &at, 10);
    return ticks * (NS_PER_SECOND / sysconf(_SC_CLK_TCK));
}

uint32_t own_pid_namespace(void)
{
    struct stat namespace;

    return stat("/proc/self/ns/pid", &namespace) ? 0 : namespace.st_ino;
}
