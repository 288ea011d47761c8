#include "target/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fail.h"
#include "monotonic.h"
#include "target/proc_files.h"
#include "target/x86.h"

#define LONGEST_STOP_DELAY_NS (NS_PER_SECOND / 10)
#define STOP_POLL_US 20

static bool proc_shows_own_ids(void)
{
    g_autofree char *shown = g_file_read_link("/proc/self", NULL);

    return shown && g_ascii_strtoll(shown, NULL, 10) == getpid();
}

static void open_thread(struct process *process, pid_t thread)
{
    /* Not the folder in task/, which has no map_files. */
    g_autofree char *path = g_strdup_printf("/proc/%d", thread);

    close(process->proc_dir);
    process->proc_dir = open(path, O_DIRECTORY | O_CLOEXEC);
    process->thread = thread;
}

static pid_t leader_of_thread(const struct process *process)
{
    g_autofree char *leader = status_field(process, "Tgid");

    return (pid_t)g_ascii_strtoll(leader, NULL, 10);
}

static bool thread_is_live(const struct process *process)
{
    return thread_is_alive(process, process->thread) && leader_of_thread(process) == process->pid;
}

bool process_find_live_thread(struct process *process)
{
    if (thread_is_live(process))
        return true;

    g_autoptr(GArray) tids = list_threads(process);

    /* The oldest is likely to last. */
    for (guint i = 0; i < tids->len; i++) {
        open_thread(process, g_array_index(tids, pid_t, i));
        if (thread_is_live(process))
            return true;
    }
    return false;
}

static bool open_handles(struct process *process, pid_t id, GError **error)
{
    if (!proc_shows_own_ids())
        return FAIL(error, "/proc is another PID namespace's. Mount this one's, as `unshare "
                           "--mount-proc` does");
    open_thread(process, id);
    process->pid = leader_of_thread(process);
    if (!process->pid)
        return FAIL(error, "there is no process %d. Find its id with `pgrep NAME`", id);
    if (process->pid != id)
        open_thread(process, process->pid);
    process->threads_dir = openat(process->proc_dir, "task", O_DIRECTORY | O_CLOEXEC);
    process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);

    const int cause = errno;

    /* After the pidfd, which is this process's only if it still lives. */
    if (!process_find_live_thread(process))
        return FAIL(error, "process %d has already exited, or is a kernel thread", process->pid);
    if (process->pidfd < 0)
        return FAIL(error, "can't watch process %d: %s", process->pid, g_strerror(cause));
    process->root = openat(process->proc_dir, "root", O_PATH | O_CLOEXEC);
    return true;
}

struct process *process_open(pid_t pid, GError **error)
{
    struct process *process = g_new(struct process, 1);

    *process = (struct process){
        .threads_dir = -1,
        .proc_dir = -1,
        .pidfd = -1,
        .root = -1,
        .memory = -1,
        .name = g_strdup(""),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_free),
        .current_objects = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .modules_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (open_handles(process, pid, error))
        return process;
    process_free(process);
    return NULL;
}

void process_free(struct process *process)
{
    if (!process)
        return;
    close(process->pidfd);
    close(process->proc_dir);
    close(process->threads_dir);
    close(process->root);
    close(process->memory);
    g_free(process->name);
    g_ptr_array_unref(process->modules);
    g_ptr_array_unref(process->objects);
    g_hash_table_unref(process->current_objects);
    g_hash_table_unref(process->modules_seen);
    g_free(process);
}

bool process_has_ended(const struct process *process)
{
    return poll(&(struct pollfd){.fd = process->pidfd, .events = POLLIN}, 1, 0) > 0;
}

void process_await_stop(const struct process *process)
{
    const uint64_t deadline_ns = now_ns() + LONGEST_STOP_DELAY_NS;

    while (now_ns() < deadline_ns && !process_has_ended(process)) {
        g_autofree char *state = status_field(process, "State");

        if (g_ascii_toupper(*state) == 'T')
            return;
        g_usleep(STOP_POLL_US);
    }
}

void process_signal(const struct process *process, int signal)
{
    syscall(SYS_pidfd_send_signal, process->pidfd, signal, NULL, 0);
}

int process_thread_count(const struct process *process)
{
    g_autofree char *count = status_field(process, "Threads");

    return (int)g_ascii_strtoll(count, NULL, 10);
}

bool process_has_seccomp_filter(const struct process *process)
{
    g_autofree char *mode = status_field(process, "Seccomp");

    return *mode && *mode != '0';
}

bool process_has_shadow_stack(const struct process *process)
{
    g_autofree char *features = status_field(process, SHADOW_STACK_FIELD);

    return strstr(features, SHADOW_STACK_WORD);
}
