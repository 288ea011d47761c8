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
#include "target/x86.h"

#define LONGEST_STOP_DELAY_NS (NS_PER_SECOND / 10)
#define STOP_POLL_US 20
#define NO_IMAGE UINT32_MAX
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
    /* An exiting thread gives up its memory well before it is a zombie. */
    g_autofree char *size = status_field(process, "VmSize");

    return *size && leader_of_thread(process) == process->pid;
}

bool process_find_live_thread(struct process *process)
{
    if (thread_is_live(process))
        return true;

    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", process->threads_dir);
    g_autoptr(GDir) threads = g_dir_open(path, 0, NULL);

    /* The oldest comes first, and is likely to last. */
    for (const char *name; threads && (name = g_dir_read_name(threads));) {
        open_thread(process, (pid_t)g_ascii_strtoll(name, NULL, 10));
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

static char *file_id(const struct mapping *mapping)
{
    return g_strdup_printf("%s %lu", mapping->device, mapping->inode);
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
    g_autofree char *file = file_id(mapping);
    struct module module = {.object = g_hash_table_lookup(process->current_objects, file),
                            .image = image};

    if (!module.object) {
        module.object = open_object(process, mapping, error);
        if (!module.object)
            return;
        module.object->root = process->root;
        g_ptr_array_add(process->objects, module.object);
        g_hash_table_insert(process->current_objects, g_strdup(file), module.object);
    }
    if (object_bias(module.object, mapping->start, mapping->offset, &module.bias) &&
        g_hash_table_add(
            process->modules_seen,
            g_strdup_printf("%u %p %" PRIx64, image, (void *)module.object, module.bias)))
        g_ptr_array_add(process->modules, g_memdup2(&module, sizeof(module)));
}

bool process_maps(const struct process *process, const struct object *object)
{
    g_autofree char *maps = read_proc_file(process, "maps", NULL);
    g_auto(GStrv) lines = g_strsplit(maps ?: "", "\n", -1);
    struct mapping mapping;

    for (char **line = lines; *line; line++) {
        g_autofree char *file = parse_code_mapping(*line, &mapping) ? file_id(&mapping) : NULL;

        if (file && g_hash_table_lookup(process->current_objects, file) == object)
            return true;
    }
    return false;
}

static gboolean is_object(void *key G_GNUC_UNUSED, void *object, void *wanted)
{
    return object == wanted;
}

void process_forget(struct process *process, const struct object *object)
{
    g_hash_table_foreach_remove(process->current_objects, is_object, (void *)object);
    for (guint i = 0; i < process->modules->len; i++) {
        struct module *module = process->modules->pdata[i];

        if (module->object == object)
            module->image = NO_IMAGE;
    }
}

void process_forget_rewritten(struct process *process)
{
    g_autoptr(GList) objects = g_hash_table_get_values(process->current_objects);

    for (const GList *object = objects; object; object = object->next)
        if (object_was_rewritten(object->data))
            process_forget(process, object->data);
}

static bool runs_foreign_program(const struct process *process)
{
    const int program = openat(process->proc_dir, "exe", O_RDONLY | O_CLOEXEC);
    Elf32_Ehdr header; /* which begins as the 64-bit one does */
    const bool is_read = pread(program, &header, sizeof(header), 0) == sizeof(header);

    close(program);
    return is_read &&
           (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != PROCESSOR_IN_ELF);
}

bool process_scan(struct process *process, uint32_t image, GError **error)
{
    process_find_live_thread(process);
    process_forget_rewritten(process);

    g_autoptr(GError) cause = NULL;
    g_autofree char *leader = g_strdup_printf("task/%d/comm", process->pid);
    g_autofree char *name = read_proc_file(process, leader, NULL);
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
    if (cause)
        return FAIL(error, "%s", cause->message);
    return !runs_foreign_program(process) ||
           FAIL(error,
                "%s (pid %d) is a 32-bit program, or one for another processor. bpfprof probes "
                "only " PROCESSOR_NAME " code",
                process->name, process->pid);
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

const struct module *process_newest_module_of(const struct process *process,
                                              const struct object *object)
{
    for (guint i = process->modules->len; i-- > 0;) {
        const struct module *module = process->modules->pdata[i];

        if (module->object == object && module->image != NO_IMAGE)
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

enum byte_state process_byte_state(const struct process *process, const struct module *module,
                                   uint64_t address)
{
    uint8_t live;

    if (pread(process->memory, &live, 1, (off_t)(module->bias + address)) != 1)
        return BYTE_UNREADABLE;
    if (live == BREAKPOINT)
        return BYTE_IS_BREAKPOINT;
    return live == *object_bytes(module->object, address).bytes ? BYTE_AS_IN_FILE : BYTE_CHANGED;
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
