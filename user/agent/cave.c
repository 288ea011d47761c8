#include "agent/cave.h"

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "agent/embedded.h"
#include "fail.h"
#include "target/symbols.h"

#define CODE_PAGE_SIZE 4096

static const char *const libc_functions[] = {"__errno_location", "pthread_create", "pthread_detach",
                                             "dlopen", "dlsym"};

static bool can_save_vector_registers(void)
{
    unsigned eax, ebx, ecx, edx;

    return __get_cpuid(1, &eax, &ebx, &ecx, &edx) && ecx & bit_OSXSAVE;
}

bool find_system_modules(const struct process *process, uint32_t image,
                         struct system_modules *modules, GError **error)
{
    *modules = (struct system_modules){0};
    for (guint i = 0; i < process->modules->len; i++) {
        const struct module *module = process->modules->pdata[i];

        if (module->image != image)
            continue;
        if (object_export(module->object, "__tsan_init") ||
            object_export(module->object, "__msan_init"))
            return FAIL(error, "its sanitizer must know of every thread");
        if (object_export(module->object, "gnu_get_libc_version")) {
            if (modules->libc)
                return FAIL(error, "it has loaded two copies of libc");
            modules->libc = module;
        } else if (object_export(module->object, "_rtld_global")) {
            modules->loader = module;
        } else if (object_is_program(module->object)) {
            modules->program = module;
        }
    }
    if (!modules->libc || !modules->loader)
        return FAIL(error, "it is linked statically, or to a libc that is not glibc");
    for (size_t i = 0; i < G_N_ELEMENTS(libc_functions); i++)
        if (!object_export(modules->libc->object, libc_functions[i]))
            return FAIL(error, "its glibc is older than 2.34");
    if (process_has_shadow_stack(process))
        return FAIL(error, "it has a hardware shadow stack");
    return can_save_vector_registers() || FAIL(error, "this processor has no XSAVE");
}

static GBytes *make_stub(const struct module *libc)
{
    GByteArray *stub = g_byte_array_append(g_byte_array_new(), stub_start,
                                           (uintptr_t)stub_functions - (uintptr_t)stub_start);

    for (size_t i = 0; i < G_N_ELEMENTS(libc_functions); i++) {
        const uint64_t address =
            libc->bias + object_export(libc->object, libc_functions[i])->address;

        g_byte_array_append(stub, (const guint8 *)&address, sizeof(address));
    }
    return g_byte_array_free_to_bytes(stub);
}

/* It must hold what the file does, or the stub: another tool may have used it too. */
static bool try_segment(const struct process *process, const struct module *module,
                        struct code segment, struct cave *cave)
{
    size_t size;
    const void *stub = g_bytes_get_data(cave->stub, &size);
    const uint64_t end = segment.address + segment.size;
    const uint64_t start = ((end - 1) / CODE_PAGE_SIZE + 1) * CODE_PAGE_SIZE - size;
    const uint64_t offset =
        object_file_offset(module->object, segment.bytes) + start - segment.address;
    g_autofree char *in_file = g_malloc0(size), *in_memory = g_malloc(size);

    cave->address = module->bias + start;
    return start >= end && !object_bytes(module->object, start).size &&
           !object_bytes(module->object, start + size - 1).size &&
           pread(module->object->fd, in_file, size, (off_t)offset) >= 0 &&
           pread(process->memory, in_memory, size, (off_t)cave->address) == (ssize_t)size &&
           (memcmp(in_memory, in_file, size) == 0 || memcmp(in_memory, stub, size) == 0);
}

bool cave_find(const struct process *process, const struct system_modules *modules,
               struct cave *cave, GError **error)
{
    const struct module *const hosts[] = {modules->libc, modules->loader, modules->program};

    cave->stub = make_stub(modules->libc);
    for (size_t i = 0; i < G_N_ELEMENTS(hosts) && hosts[i]; i++) {
        g_autoptr(GArray) segments = object_code(hosts[i]->object);

        for (guint j = 0; j < segments->len; j++)
            if (try_segment(process, hosts[i], g_array_index(segments, struct code, j), cave))
                return true;
    }
    g_bytes_unref(cave->stub);
    return FAIL(error, "its code has no gap of %zu bytes",
                (size_t)((uintptr_t)stub_end - (uintptr_t)stub_start));
}

bool cave_fill(const struct process *process, const struct cave *cave, GError **error)
{
    size_t size;
    const void *stub = g_bytes_get_data(cave->stub, &size);
    int memory = openat(process->proc_dir, "mem", O_WRONLY | O_CLOEXEC);
    bool filled = pwrite(memory, stub, size, (off_t)cave->address) == (ssize_t)size ||
                  FAIL(error, "its code can't be written to: %s", g_strerror(errno));

    close(memory);
    return filled;
}
