#include "runtime/discovery.h"

#include "agent_layouts.h"
#include "fail.h"
#include "runtime/attaching.h"

#define MODEST_THREADS 256

static void clear_sighting(void *sighting)
{
    g_ptr_array_unref(((struct sighting *)sighting)->problems);
    g_array_unref(((struct sighting *)sighting)->sites);
}

const char *const *runtime_markers(void)
{
    static const char *markers[MAX_RUNTIME_MARKERS + 1];

    for (int i = 0, count = 0; runtimes[i]; i++) {
        g_assert(i < MAX_RUNTIME_MARKERS);
        if (runtimes[i]->marker)
            markers[count++] = runtimes[i]->marker;
    }
    return markers;
}

/* By the files' names alone, which is quick. A wrong guess costs only some time. */
static bool seems_to_use_only_a_gpu(struct process *process)
{
    bool has_gpu = false;

    process_scan(process, 0, NULL);
    for (guint i = 0; i < process->objects->len; i++) {
        const char *path = ((struct object *)process->objects->pdata[i])->path;

        if (strstr(path, "libtbb") || strstr(path, "omp.") || strstr(path, "omp-"))
            return false;
        has_gpu |= strstr(path, "libOpenCL") || strstr(path, "libamdhip");
    }
    return has_gpu;
}

static struct tracer *load_tracer(struct process *process, const struct wishes *wishes,
                                  struct tracer_options options, GError **error)
{
    options.pid = process->pid;
    options.other_thread = process->thread == process->pid ? 0 : process->thread;
    options.runtime_markers = runtime_markers();
    options.exact = wishes->exact;
    options.keep_timeline = wishes->timeline;
    options.serve_agent = wishes->agent;
    options.trace_tasks = wishes->tasks;
    options.time_functions = wishes->functions->len || wishes->tick;
    options.keep_ticks = wishes->tick;
    options.tick_budget_ns = wishes->tick_budget_ns;
    options.is_modest = !options.from_start && !options.time_functions && !wishes->agent &&
                        process_thread_count(process) <= MODEST_THREADS;
    options.expects_no_scheduler =
        !options.from_start && !wishes->tasks && seems_to_use_only_a_gpu(process);
    return tracer_new(&options, error);
}

struct discovery *discovery_new(struct process *process, const struct wishes *wishes,
                                const struct tracer_options *options, GError **error)
{
    struct tracer *tracer = options ? load_tracer(process, wishes, *options, error) : NULL;

    if (options && !tracer)
        return NULL;

    struct discovery *discovery = g_new(struct discovery, 1);

    *discovery = (struct discovery){process,
                                    wishes,
                                    tracer,
                                    catalog_new(),
                                    g_array_new(false, false, sizeof(struct sighting)),
                                    g_hash_table_new(NULL, NULL),
                                    .objects_reserved = g_hash_table_new(NULL, NULL)};
    discovery->is_from_start = options && options->from_start;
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
    g_hash_table_unref(discovery->objects_reserved);
    g_free(discovery);
}

static void probe_runtime(struct discovery *discovery, const struct module *module,
                          struct planning *planning, bool late)
{
    GArray *sites = planning->sites = g_array_new(false, false, sizeof(struct site));
    g_autoptr(GError) error = NULL;

    planning->problems = g_ptr_array_new_with_free_func(g_free);
    planning->runtime->plan(planning);
    if (!sites->len && !planning->problems->len) {
        g_array_unref(sites);
        g_ptr_array_unref(planning->problems);
        return;
    }

    const char *obstacle = hazard_of_sites(discovery, module, planning->runtime, sites);
    g_autoptr(GArray) own_sites = choose_sites(discovery, sites, false);

    if (own_sites->len < sites->len)
        mark_wall_time_only(discovery, sites, true);
    if (!obstacle && discovery->tracer && !attach_sites(discovery, module, own_sites, &error))
        obstacle = error->message;
    if (obstacle)
        note_problem(planning, "%s", obstacle);

    struct sighting sighting = {planning->runtime,
                                module->object,
                                !obstacle && own_sites->len < sites->len ? module : NULL,
                                sites,
                                planning->problems,
                                obstacle ? 0 : planning->measures,
                                !obstacle && sites->len,
                                late && own_sites->len};

    g_array_append_val(discovery->sightings, sighting);
}

static bool holds_runtime(const struct planning *planning)
{
    const struct runtime *runtime = planning->runtime;
    const struct symbol *marker =
        runtime->marker ? symbols_find(planning->exports, runtime->marker) : NULL;

    /* Programs that load a runtime by hand often export pointers under its names. */
    return (marker && marker->is_function) ||
           (runtime->is_hidden_in && runtime->is_hidden_in(planning));
}

/* A pattern knows its last object by address, which a new one may have got since. */
static void forget_last_object(const struct wishes *wishes)
{
    g_autoptr(GPtrArray) patterns = g_ptr_array_new();

    g_ptr_array_extend(patterns, wishes->functions, NULL, NULL);
    g_ptr_array_extend(patterns, wishes->exclusions, NULL, NULL);
    g_ptr_array_add(patterns, wishes->tick);
    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++)
        g_ptr_array_add(patterns, wishes->custom[role].pattern);
    for (guint i = 0; i < patterns->len; i++)
        if (patterns->pdata[i])
            ((struct pattern *)patterns->pdata[i])->last_object = NULL;
}

static void examine(struct discovery *discovery, const struct module *module, bool late)
{
    if (object_export(module->object, AGENT_ENTRY))
        return;
    forget_last_object(discovery->wishes);
    /* News of another library may lead here, but this one's own hold comes before it runs. */
    for (const char *const *marker = runtime_markers(); late && *marker; marker++)
        late = !tracer_holds_for_runtimes(discovery->tracer) ||
               !object_export(module->object, *marker);
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        struct planning planning = {*runtime, module->object,
                                    object_symbols(module->object, SYMBOLS_EXPORTED),
                                    discovery->wishes, .catalog = discovery->catalog};

        if (holds_runtime(&planning))
            probe_runtime(discovery, module, &planning, late);
    }
    object_drop_pages(module->object);
}

bool discovery_would_find_work(struct process *process, const struct module *module,
                               const struct wishes *wishes)
{
    struct discovery *trial = discovery_new(process, wishes, NULL, NULL);

    examine(trial, module, false);

    bool found = discovery_has_work(trial) || discovery_has(trial, RUNTIME_GPU_DRIVER);

    discovery_free(trial);
    return found;
}

bool discovery_update(struct discovery *discovery, uint32_t image, bool late, GError **error)
{
    const GPtrArray *modules = discovery->process->modules;
    bool complete = process_scan(discovery->process, image, error);

    for (guint i = 0; i < modules->len; i++) {
        const struct module *module = modules->pdata[i];

        /* Probes belong to the file, so they are already in when it is mapped again. */
        if (g_hash_table_add(discovery->objects_examined, module->object))
            examine(discovery, module, late);
    }
    return complete;
}

static bool check_pattern(const struct discovery *discovery, const struct pattern *pattern,
                          GError **error)
{
    if (!pattern || pattern->has_matched || pattern->is_optional)
        return true;

    g_autoptr(GList) objects = g_hash_table_get_keys(discovery->objects_examined);
    g_autofree char *miss = pattern_explain_miss(pattern, objects);

    return FAIL(error, "%s", miss);
}

bool discovery_check_wishes(const struct discovery *discovery, GError **error)
{
    const struct wishes *wishes = discovery->wishes;

    for (enum custom_role role = 0; role < CUSTOM_ROLES; role++)
        if (!check_pattern(discovery, wishes->custom[role].pattern, error))
            return false;
    for (guint i = 0; i < wishes->functions->len; i++)
        if (!check_pattern(discovery, wishes->functions->pdata[i], error))
            return false;
    return check_pattern(discovery, wishes->tick, error);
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
    return discovery_has(discovery, RUNTIME_GPU_API) ||
           discovery_has(discovery, RUNTIME_SCHEDULER) ||
           discovery_has(discovery, RUNTIME_FUNCTIONS);
}
