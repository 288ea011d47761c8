#include "target/proc_files.h"

GArray *list_threads(const struct process *process)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", process->threads_dir);
    g_autoptr(GDir) folder = g_dir_open(path, 0, NULL);
    GArray *tids = g_array_new(false, false, sizeof(pid_t));

    for (const char *name; folder && (name = g_dir_read_name(folder));)
        g_array_append_vals(tids, &(pid_t){(pid_t)strtol(name, NULL, 10)}, 1);
    return tids;
}

static char *read_under(int folder, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", folder, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, error) ? g_steal_pointer(&text) : NULL;
}

char *read_proc_file(const struct process *process, const char *name, GError **error)
{
    return read_under(process->proc_dir, name, error);
}

char *thread_file(const struct process *process, pid_t tid, const char *name)
{
    g_autofree char *path = g_strdup_printf("%d/%s", tid, name);

    return read_under(process->threads_dir, path, NULL);
}

char *field_of(const char *status, const char *name)
{
    g_autofree char *label = g_strdup_printf("\n%s:\t", name);
    const char *value = status ? strstr(status, label) : NULL;

    if (!value)
        return g_strdup("");
    value += strlen(label);
    return g_strndup(value, strcspn(value, "\n"));
}

char *status_field(const struct process *process, const char *name)
{
    g_autofree char *status = read_proc_file(process, "status", NULL);

    return field_of(status, name);
}

long last_number_of(const char *status, const char *name)
{
    g_autofree char *numbers = field_of(status, name);

    return strtol(strrchr(numbers, '\t') ?: numbers, NULL, 10);
}

/* An exiting thread gives up its memory well before it is a zombie. */
bool thread_is_alive(const struct process *process, pid_t tid)
{
    g_autofree char *status = thread_file(process, tid, "status");

    return last_number_of(status, "VmSize");
}
