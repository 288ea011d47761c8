#include "target/process.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fail.h"
#include "monotonic.h"

#define LONGEST_STOP_DELAY_NS (NS_PER_SECOND / 10)
#define STOP_POLL_US 20
#define BREAKPOINT 0xcc
#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_GUARD (1ULL << 58)

/* Through the directory's descriptor, so that a reused pid can't lead to another process. */
static char *read_proc_file(const struct process *process, const char *name, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%s", process->proc_dir, name);
    char *text = NULL;

    return g_file_get_contents(path, &text, NULL, error) ? g_steal_pointer(&text) : NULL;
}

/* A new string, empty if there is no such field. */
static char *status_field(const struct process *process, const char *name)
{
    g_autofree char *status = read_proc_file(process, "status", NULL);
    g_autofree char *label = g_strdup_printf("\n%s:\t", name);
    const char *value = status ? strstr(status, label) : NULL;

    if (!value)
        return g_strdup("");
    value += strlen(label);
    return g_strndup(value, strcspn(value, "\n"));
}

static bool open_handles(struct process *process, GError **error)
{
    g_autofree char *path = g_strdup_printf("/proc/%d", process->pid);

    process->proc_dir = open(path, O_DIRECTORY | O_CLOEXEC);

    g_autofree char *leader = status_field(process, "Tgid");
    g_autofree char *state = status_field(process, "State");

    if (!*leader)
        return FAIL(error, "there is no process %d. Find its id with `pgrep NAME`", process->pid);
    if (g_ascii_strtoll(leader, NULL, 10) != process->pid)
        return FAIL(error, "%d is a thread of process %s. Use -p %s", process->pid, leader, leader);
    if (*state == 'Z')
        return FAIL(error, "process %d, or its main thread, has already exited", process->pid);
    process->root = openat(process->proc_dir, "root", O_PATH | O_CLOEXEC);
    process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
    if (process->pidfd < 0)
        return FAIL(error, "can't watch process %d: %s", process->pid, g_strerror(errno));
    return true;
}

struct process *process_open(pid_t pid, GError **error)
{
    struct process *process = g_new(struct process, 1);

    *process = (struct process){
        .pid = pid,
        .pidfd = -1,
        .root = -1,
        .memory = -1,
        .name = g_strdup(""),
        .modules = g_ptr_array_new_with_free_func(g_free),
        .objects =
            g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)object_free),
        .modules_seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (open_handles(process, error))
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
    close(process->root);
    close(process->memory);
    g_free(process->name);
    g_ptr_array_unref(process->modules);
    g_hash_table_unref(process->objects);
    g_hash_table_unref(process->modules_seen);
    g_free(process);
}

struct mapping {
    unsigned long start, end, offset, inode;
    char access[5], device[16];
    const char *path;
};

/* Takes one line of /proc/PID/maps; true if it shows a file's code. */
static bool parse_code_mapping(const char *line, struct mapping *mapping)
{
    int path_at = 0;
    /* NOLINTBEGIN(cert-err34-c): the kernel writes these numbers. */
    int fields =
        sscanf(line, "%lx-%lx %4s %lx %15s %lu %n", &mapping->start, &mapping->end, mapping->access,
               &mapping->offset, mapping->device, &mapping->inode, &path_at);
    /* NOLINTEND(cert-err34-c) */

    mapping->path = line + path_at;
    return fields == 6 && g_str_has_suffix(mapping->access, "xp") && mapping->inode;
}

/* Null, and no error, if it is not ELF or no longer mapped. */
static struct object *open_object(const struct process *process, const struct mapping *mapping,
                                  GError **error)
{
    /* map_files leads to the very file, also if it was deleted or is in a container. */
    g_autofree char *link = g_strdup_printf("map_files/%lx-%lx", mapping->start, mapping->end);
    struct stat file;

    /* Opening a device can have effects. */
    if (fstatat(process->proc_dir, link, &file, 0) == 0 && !S_ISREG(file.st_mode))
        return NULL;

    int fd = openat(process->proc_dir, link, O_RDONLY | O_CLOEXEC);

    if (fd >= 0)
        return object_new(fd, mapping->path);
    if (errno != ENOENT && errno != ESRCH)
        (void)FAIL(error, "can't read %s, which process %d has loaded: %s", mapping->path,
                   process->pid, g_strerror(errno));
    return NULL;
}

static void add_module(struct process *process, const struct mapping *mapping, uint32_t image,
                       GError **error)
{
    g_autofree char *file = g_strdup_printf("%s %lu", mapping->device, mapping->inode);
    struct module module = {.object = g_hash_table_lookup(process->objects, file), .image = image};

    if (!module.object) {
        module.object = open_object(process, mapping, error);
        if (!module.object)
            return;
        module.object->root = process->root;
        g_hash_table_insert(process->objects, g_strdup(file), module.object);
    }
    if (object_bias(module.object, mapping->start, mapping->offset, &module.bias) &&
        g_hash_table_add(process->modules_seen,
                         g_strdup_printf("%u %s %" PRIx64, image, file, module.bias)))
        g_ptr_array_add(process->modules, g_memdup2(&module, sizeof(module)));
}

bool process_scan(struct process *process, uint32_t image, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *name = read_proc_file(process, "comm", NULL);
    g_autofree char *maps = read_proc_file(process, "maps", &cause);

    /* The file stays with the image that it was opened in. */
    close(process->memory);
    process->memory = openat(process->proc_dir, "mem", O_RDONLY | O_CLOEXEC);
    if (name) {
        g_free(process->name);
        process->name = g_strchomp(g_steal_pointer(&name));
    }
    /* Any other cause is that the process has just ended. */
    if (!maps)
        return cause->code != G_FILE_ERROR_ACCES ||
               FAIL(error, "not allowed to inspect process %d. Run bpfprof as root", process->pid);

    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    struct mapping mapping;

    /* One unreadable file must not hide the others. */
    for (char **line = lines; *line; line++)
        if (parse_code_mapping(*line, &mapping))
            add_module(process, &mapping, image, cause ? NULL : &cause);
    return !cause || FAIL(error, "%s", cause->message);
}

const struct module *process_module_at(const struct process *process, uint32_t image,
                                       uint64_t address)
{
    for (guint i = 0; i < process->modules->len; i++) {
        const struct module *module = process->modules->pdata[i];

        if (module->image == image && object_bytes(module->object, address - module->bias).size)
            return module;
    }
    return NULL;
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

bool process_code_is_intact(const struct process *process, const struct module *module,
                            struct code code)
{
    g_autofree uint8_t *live = g_malloc(code.size);
    ssize_t size = pread(process->memory, live, code.size, (off_t)(module->bias + code.address));

    for (ssize_t i = 0; i < size; i++)
        if (live[i] != code.bytes[i] && live[i] != BREAKPOINT)
            return false;
    return true;
}

uint64_t process_lowest_touched(const struct process *process, uint64_t from, uint64_t to)
{
    const uint64_t page_size = getpagesize(), first = (from + page_size - 1) / page_size,
                   count = to / page_size + 1 - first;
    g_autofree uint64_t *pages = g_new(uint64_t, count);
    int fd = openat(process->proc_dir, "pagemap", O_RDONLY | O_CLOEXEC);
    ssize_t size = pread(fd, pages, count * sizeof(*pages), (off_t)(first * sizeof(*pages)));

    close(fd);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof(*pages); i++)
        if (pages[i] & (PAGE_PRESENT | PAGE_SWAPPED) && !(pages[i] & PAGE_GUARD))
            return (first + i) * page_size;
    return 0;
}

bool process_has_seccomp_filter(const struct process *process)
{
    g_autofree char *mode = status_field(process, "Seccomp");

    return *mode && *mode != '0';
}

bool process_has_shadow_stack(const struct process *process)
{
    g_autofree char *features = status_field(process, "x86_Thread_features");

    return strstr(features, "shstk");
}
