#include "agent/thread_files.h"

GArray *list_threads(const struct process *process)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", process->threads_dir);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GArray *tids = g_array_new(false, false, sizeof(pid_t));

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(tids, &(pid_t){(pid_t)strtol(name, NULL, 10)}, 1);
    return tids;
}

char *thread_file(const struct process *process, pid_t tid, const char *name)
{
    g_autofree char *path =
        g_strdup_printf("/proc/self/fd/%d/%d/%s", process->threads_dir, tid, name);
    char *text = NULL;

    g_file_get_contents(path, &text, NULL, NULL);
    return text;
}

long last_number_of(const char *status, const char *field)
{
    g_autofree char *start = g_strdup_printf("\n%s:", field);
    char *next = status ? strstr(status, start) : NULL;
    long number = 0;

    if (!next)
        return 0;
    for (next += strlen(start); next[0] == '\t' && g_ascii_isdigit(next[1]);)
        number = strtol(next, &next, 10);
    return number;
}

bool thread_is_alive(const struct process *process, pid_t tid)
{
    g_autofree char *status = thread_file(process, tid, "status");

    return status && strstr(status, "\nVmSize:");
}
