/* The files that a process has mapped as code. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "target/proc_files.h"
#include "target/x86.h"

#define NO_IMAGE UINT32_MAX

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
