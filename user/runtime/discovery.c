#include "runtime/discovery.h"

static void clear_sighting(void *sighting)
{
    g_ptr_array_unref(((struct sighting *)sighting)->problems);
}

struct discovery *discovery_new(struct process *process, struct tracer_options options,
                                GError **error)
{
    const char *markers[MAX_RUNTIME_MARKERS + 1] = {0};

    options.pid = process->pid;
    options.runtime_markers = markers;
    for (int i = 0; runtimes[i]; i++) {
        g_assert(i < MAX_RUNTIME_MARKERS);
        markers[i] = runtimes[i]->marker;
    }

    struct tracer *tracer = tracer_new(&options, error);

    if (!tracer)
        return NULL;

    struct discovery *discovery = g_new(struct discovery, 1);

    *discovery = (struct discovery){process, tracer, catalog_new(),
                                    g_array_new(false, false, sizeof(struct sighting)),
                                    g_hash_table_new(NULL, NULL)};
    g_array_set_clear_func(discovery->sightings, clear_sighting);
    return discovery;
}

void discovery_free(struct discovery *discovery)
{
    if (!discovery)
        return;
    tracer_free(discovery->tracer);
    catalog_free(discovery->catalog);
    g_array_unref(discovery->sightings);
    g_hash_table_unref(discovery->objects_examined);
    g_free(discovery);
}

/* Null if there is none. */
static const char *hazard(const struct discovery *discovery, const struct module *module,
                          const struct runtime *runtime, const GArray *sites)
{
    const struct process *process = discovery->process;

    for (guint i = 0; i < sites->len; i++)
        if (!process_code_is_intact(process, module,
                                    g_array_index(sites, struct site, i).relies_on))
            return "its code in memory differs from the file, so a probe could corrupt it";
    if (runtime->kind != RUNTIME_GPU_API)
        return NULL;
    if (process_has_shadow_stack(process))
        return "the process has a hardware shadow stack, which return probes can break";
    if (process_has_seccomp_filter(process) && !tracer_is_safe_under_seccomp(discovery->tracer))
        return "on this kernel, return probes kill a process that has a seccomp filter. Use Linux "
               "6.12.14, 6.13.3 or later";
    return NULL;
}

static void probe_runtime(struct discovery *discovery, const struct module *module,
                          const GArray *exports, struct sighting *sighting)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    g_autoptr(GError) error = NULL;
    struct planning planning = {module->object, exports, discovery->catalog, sites,
                                sighting->problems};

    sighting->runtime->plan(&planning);

    const char *obstacle = hazard(discovery, module, sighting->runtime, sites);

    if (!obstacle &&
        !tracer_attach(discovery->tracer, module->object, sites, discovery->catalog, &error))
        obstacle = error->message;
    if (obstacle)
        g_ptr_array_add(sighting->problems, g_strdup(obstacle));
    sighting->probed = !obstacle && sites->len;
}

static void examine(struct discovery *discovery, const struct module *module, bool late)
{
    g_autoptr(GArray) exports = object_symbols(module->object, SYMBOLS_EXPORTED);

    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        const struct symbol *marker = symbols_find(exports, (*runtime)->marker);

        /* Programs that load a runtime by hand often export pointers under its names. */
        if (!marker || !marker->is_function)
            continue;

        struct sighting sighting = {*runtime, module->object,
                                    g_ptr_array_new_with_free_func(g_free), .late = late};

        probe_runtime(discovery, module, exports, &sighting);
        g_array_append_val(discovery->sightings, sighting);
    }
}

bool discovery_update(struct discovery *discovery, uint32_t image, bool late, GError **error)
{
    const GPtrArray *modules = discovery->process->modules;
    guint first_new = modules->len;
    bool complete = process_scan(discovery->process, image, error);

    for (guint i = first_new; i < modules->len; i++) {
        const struct module *module = modules->pdata[i];

        /* Probes belong to the file, so they are already in when it is mapped again. */
        if (g_hash_table_add(discovery->objects_examined, module->object))
            examine(discovery, module, late);
    }
    return complete;
}

bool discovery_has(const struct discovery *discovery, enum runtime_kind kind)
{
    for (guint i = 0; i < discovery->sightings->len; i++)
        if (g_array_index(discovery->sightings, struct sighting, i).runtime->kind == kind)
            return true;
    return false;
}

bool discovery_has_work(const struct discovery *discovery)
{
    return discovery_has(discovery, RUNTIME_GPU_API) || discovery_has(discovery, RUNTIME_SCHEDULER);
}
