/* Puts planned probes in, if that is safe. */
#include "runtime/attaching.h"

#include "fail.h"

bool sites_are_intact(const struct process *process, const struct module *module,
                      const GArray *sites)
{
    for (guint i = 0; i < sites->len; i++)
        if (!process_code_is_intact(process, module,
                                    g_array_index(sites, struct site, i).relies_on))
            return false;
    return true;
}

const char *hazard_of_sites(const struct discovery *discovery, const struct module *module,
                            const struct runtime *runtime, const GArray *sites)
{
    const struct process *process = discovery->process;

    /* A command is held before it runs its code, so it can't have changed any. */
    if (process->memory < 0 && !discovery->is_from_start && !process_has_ended(process))
        return "its code in memory can't be read, to check that a probe is safe there. `bpfprof "
               "doctor` tells why";
    if (!sites_are_intact(process, module, sites))
        return "its code in memory differs from the file, so a probe could corrupt it";
    if (runtime->kind != RUNTIME_LOADER && process_has_shadow_stack(process))
        return "the process has a hardware shadow stack, which probes on calls and returns can "
               "break";
    if (runtime->kind == RUNTIME_GPU_API && discovery->tracer &&
        process_has_seccomp_filter(process) && !tracer_is_safe_under_seccomp(discovery->tracer))
        return "on this kernel, return probes kill a process that has a seccomp filter. Use Linux "
               "6.12.14, 6.13.3 or later";
    return NULL;
}

bool attach_sites(struct discovery *discovery, const struct module *module, const GArray *sites,
                  GError **error)
{
    const struct process *process = discovery->process;

    if (!sites->len)
        return true;
    object_reserve(module->object);
    if (object_is_reserved(module->object))
        g_hash_table_add(discovery->objects_reserved, module->object);
    if (!tracer_attach(discovery->tracer, module->object, sites, discovery->catalog, error))
        return false;
    /* The kernel accepts probes that it then puts nowhere. */
    if (process_byte_state(process, module, g_array_index(sites, struct site, 0).address) !=
        BYTE_AS_IN_FILE)
        return true;
    if (process->thread != process->pid)
        return FAIL(error, "the main thread has exited during the run. Attach again with -p");
    return FAIL(error, "the kernel set no breakpoint. The code is writable, or an overlay has "
                       "copied the file since it was loaded");
}
