#include "probe/tracer.h"

#include <errno.h>
#include <gelf.h>
#include <unistd.h>

#include "fail.h"
#include "probe/counting.h"
#include "probe/own_code.h"
#include "probe/skeleton.h"
#include "probe/table_sizes.h"
#include "target/host.h"

static const char *const link_names[] = {
    [LINK_PERF_EVENT] = "perf",
    [LINK_MULTI] = "multi",
    [LINK_SESSION] = "session",
};

static bool choose_link_type(enum link_type *type, GError **error)
{
    const char *wanted = getenv("BPFPROF_LINK");
    enum link_type best = link_best_type();

    for (*type = 0; *type < G_N_ELEMENTS(link_names) && *type <= best; ++*type)
        if (wanted ? g_str_equal(wanted, link_names[*type]) : *type == best)
            return true;
    return FAIL(error, "BPFPROF_LINK must be perf, multi or session, and this kernel's best is %s",
                link_names[best]);
}

static struct trial trial_of(const struct tracer *tracer)
{
    return (struct trial){tracer->bpf->progs.do_nothing, one_ended(tracer->link_type)};
}

static int note_news(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    struct tracer *tracer = context;
    const struct mapping_event *event = data;

    tracer->has_news = true;
    tracer->news.image = event->image;
    tracer->news.by_loader = event->by_loader;
    tracer->news.held |= event->held;
    return 0;
}

static int note_notice(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    struct tracer *tracer = context;
    const struct notice *notice = data;

    if (notice->kind == NOTICE_THROTTLE)
        tracer->has_throttled = true;
    else
        g_array_append_vals(tracer->return_sites,
                            &(struct address_key){notice->value, notice->image}, 1);
    return 0;
}

static int note_fork(void *context, void *data G_GNUC_UNUSED, size_t size G_GNUC_UNUSED)
{
    groups_sweep_children(((struct tracer *)context)->groups);
    return 0;
}

static int note_ended_thread(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    g_array_append_vals(((struct tracer *)context)->ended_threads, data, 1);
    return 0;
}

static int note_slow_tick(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    struct tracer *tracer = context;
    const struct tick_log *log = data;
    GArray *kept = tracer->slow_ticks;
    guint place = 0;

    while (place < kept->len &&
           g_array_index(kept, struct tick_log, place).calls->total_ns >= log->calls->total_ns)
        place++;
    g_array_insert_vals(kept, place, log, 1);
    if (kept->len >= SLOW_TICKS_KEPT) {
        g_array_set_size(kept, SLOW_TICKS_KEPT);
        tracer->bpf->bss->shortest_kept_tick_ns =
            g_array_index(kept, struct tick_log, kept->len - 1).calls->total_ns;
    }
    return 0;
}

static int print_libbpf_message(enum libbpf_print_level level, const char *format, va_list args)
{
    return level == LIBBPF_WARN && getenv("BPFPROF_DEBUG") ? vfprintf(stderr, format, args) : 0;
}

static bool explain_load_failure(int cause, GError **error)
{
    if (cause == EPERM)
        return FAIL(error, "the kernel does not allow BPF here. A container must be privileged, "
                           "and lockdown must not be set to confidentiality");
    if (access("/sys/kernel/btf/vmlinux", R_OK))
        return FAIL(error, "/sys/kernel/btf/vmlinux is missing. Mount /sys, or use a kernel built "
                           "with CONFIG_DEBUG_INFO_BTF");
    return FAIL(error, "the kernel refused the probes: %s. Set BPFPROF_DEBUG=1 to see why",
                g_strerror(cause));
}

void hash_markers(uint32_t *hashes, const char *const *markers)
{
    for (int i = 0; i < MAX_RUNTIME_MARKERS && markers[i]; i++)
        hashes[i] = elf_gnu_hash(markers[i]);
}

static void configure(const struct bpfprof_bpf *bpf, const struct tracer_options *options)
{
    bpf->rodata->target_pid = options->pid;
    bpf->rodata->pid_namespace = own_pid_namespace();
    bpf->bss->probed_thread = options->other_thread ?: options->pid;
    bpf->rodata->from_start = options->from_start;
    bpf->bss->may_hold = options->may_hold;
    bpf->rodata->cpu_mask_words = (libbpf_num_possible_cpus() + 63) / 64;
    bpf->rodata->trace_tasks = options->trace_tasks;
    bpf->rodata->may_throttle = !options->exact;
    bpf->rodata->tick_budget_ns = bpf->bss->shortest_kept_tick_ns = options->tick_budget_ns;
    bpf->rodata->record_stacks = options->take_stack;
    hash_markers(bpf->rodata->runtime_markers, options->runtime_markers);
    bpf_program__set_autoattach(bpf->progs.context_switch, false);
    bpf->rodata->keeps_timeline = options->keep_timeline;
    if (options->keep_timeline || options->serve_agent) {
        bpf->rodata->event_log_size = options->keep_timeline ? TIMELINE_LOG_SIZE : SHORT_LOG_SIZE;
        bpf_map__set_max_entries(bpf->maps.event_log, bpf->rodata->event_log_size);
    }
    if (options->serve_agent)
        bpf_map__set_max_entries(bpf->maps.ended_tids,
                                 bpf_map__max_entries(bpf->maps.thread_totals));
    size_tables(bpf, options);
}

static bool open_buffers(struct tracer *tracer, const struct tracer_options *options)
{
    const struct bpfprof_bpf *bpf = tracer->bpf;
    const struct {
        const struct bpf_map *map;
        ring_buffer_sample_fn take;
    } others[] = {{bpf->maps.notices, note_notice},
                  {bpf->maps.forks, note_fork},
                  {bpf->maps.ended_threads, note_ended_thread},
                  {bpf->maps.slow_ticks, note_slow_tick}};

    tracer->events =
        ring_buffer__new(bpf_map__fd(bpf->maps.mapping_events), note_news, tracer, NULL);
    for (size_t i = 0; tracer->events && i < G_N_ELEMENTS(others); i++)
        if (ring_buffer__add(tracer->events, bpf_map__fd(others[i].map), others[i].take, tracer))
            return false;
    if (options->take_stack)
        tracer->stacks = ring_buffer__new(bpf_map__fd(bpf->maps.stack_samples), options->take_stack,
                                          options->stack_context, NULL);
    return tracer->events && (tracer->stacks || !options->take_stack);
}

static bool load(struct tracer *tracer, const struct tracer_options *options, GError **error)
{
    libbpf_set_print(print_libbpf_message);
    if (!own_pid_namespace())
        return FAIL(error, "can't read /proc/self/ns/pid: %s", g_strerror(errno));
    if (!choose_link_type(&tracer->link_type, error))
        return false;
    /* The other kinds can be tied only to a main thread. */
    if (options->other_thread)
        tracer->link_type = LINK_PERF_EVENT;

    struct bpfprof_bpf *bpf = tracer->bpf = bpfprof_bpf__open();

    if (!bpf)
        return explain_load_failure(errno, error);
    configure(bpf, options);
    groups_prepare_programs(bpf, tracer->link_type, options->time_functions);
    bpf_program__set_autoload(bpf->progs.scheduler_event, !options->expects_no_scheduler);
    if (bpfprof_bpf__load(bpf) || bpfprof_bpf__attach(bpf))
        return explain_load_failure(errno, error);
    tracer->groups =
        groups_new(bpf, tracer->link_type, (pid_t)bpf->bss->probed_thread, !options->exact);
    return open_buffers(tracer, options) || explain_load_failure(errno, error);
}

struct tracer *tracer_new(const struct tracer_options *options, GError **error)
{
    struct tracer *tracer = g_new(struct tracer, 1);

    *tracer =
        (struct tracer){.times.stolen_ns = -1,
                        .ended_threads = g_array_new(false, false, sizeof(struct ended_thread)),
                        .return_sites = g_array_new(false, false, sizeof(struct address_key)),
                        .slow_ticks = g_array_new(false, false, sizeof(struct tick_log))};
    if (load(tracer, options, error))
        return tracer;
    tracer_free(tracer);
    return NULL;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    groups_free(tracer->groups);
    ring_buffer__free(tracer->events);
    ring_buffer__free(tracer->stacks);
    bpfprof_bpf__destroy(tracer->bpf);
    g_array_unref(tracer->return_sites);
    g_array_unref(tracer->slow_ticks);
    g_array_unref(tracer->ended_threads);
    g_free(tracer);
}

void tracer_rely_on_guard(const struct tracer *tracer)
{
    tracer->bpf->bss->is_guarded = true;
}

bool tracer_watch_switches(struct tracer *tracer, bool on)
{
    struct bpf_link **link = &tracer->bpf->links.context_switch;

    if (!on)
        bpf_link__destroy(g_steal_pointer(link));
    else if (tracer->needs_switches && !*link)
        return (*link = bpf_program__attach(tracer->bpf->progs.context_switch));
    return true;
}

/* What probes of a kind need, set up when the first of them goes in. */
static bool prepare_for(struct tracer *tracer, enum site_kind kind, const struct function *function,
                        GError **error)
{
    struct bpfprof_bpf *bpf = tracer->bpf;

    tracer->needs_switches |= (kind == SITE_CALL && function && !function->has_wall_time_only) ||
                              kind == SITE_FUNCTION ||
                              (kind == SITE_SCHEDULER && bpf->rodata->trace_tasks);
    bpf->bss->has_pocl |= kind == SITE_DEVICE_EVENT;
    if (kind == SITE_SCHEDULER && !groups_load_for_schedulers(tracer->groups))
        return explain_load_failure(errno, error);
    if (kind != SITE_LOADER_HOOK && !bpf->bss->trap_ns[0] &&
        !measure_traps(trial_of(tracer), groups_spare_links(tracer->groups),
                       (uint64_t *)bpf->bss->trap_ns))
        return FAIL(error, "the kernel refused the probe that measures what a probe costs");
    if (!tracer_watch_switches(tracer, !counting_is_paused(tracer)))
        return FAIL(error, "the kernel refused the probe on context switches: %s",
                    g_strerror(errno));
    return true;
}

bool tracer_attach(struct tracer *tracer, const struct object *object, const GArray *sites,
                   const struct catalog *catalog, GError **error)
{
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        const struct function *function =
            site->kind <= SITE_FUNCTION && site->cookie.subject < MAX_FUNCTIONS
                ? catalog->functions->pdata[site->cookie.subject]
                : NULL;

        if (!prepare_for(tracer, site->kind, function, error))
            return false;
        if (!function)
            continue;
        tracer->bpf->bss->api_calls[function->number] = function->call;
        tracer->bpf->bss->function_traits[function->number] = function->traits;
        if (site->device_path.to_offset)
            tracer->bpf->bss->device_paths[site->cookie.site] = site->device_path;
    }
    for (guint *i = &tracer->actions_told; *i < catalog->actions->len; ++*i)
        tracer->bpf->bss->actions[*i] = g_array_index(catalog->actions, struct action, *i);

    int status = groups_attach(tracer->groups, object, sites);

    return !status || FAIL(error, "the kernel refused a probe: %s", g_strerror(-status));
}

bool tracer_holds_for_runtimes(const struct tracer *tracer)
{
    return tracer->bpf->bss->may_hold && !tracer->bpf->bss->has_failed_to_hold;
}

GArray *tracer_take_runtime_loads(struct tracer *tracer)
{
    GArray *loads = g_array_new(false, false, sizeof(struct address_key));
    const guint count = __atomic_load_n(&tracer->bpf->bss->runtime_load_count, __ATOMIC_ACQUIRE);

    for (guint *i = &tracer->runtime_loads_taken; *i != count; ++*i)
        g_array_append_val(loads, tracer->bpf->bss->runtime_loads[*i % RUNTIME_LOADS_KEPT]);
    return loads;
}

bool tracer_take_loss_of_thread(const struct tracer *tracer)
{
    return __atomic_exchange_n(&tracer->bpf->bss->probed_thread_is_gone, false, __ATOMIC_SEQ_CST);
}

bool tracer_move(const struct tracer *tracer, pid_t thread)
{
    tracer->bpf->bss->probed_thread = thread;
    return groups_move(tracer->groups, thread, thread == (pid_t)tracer->bpf->rodata->target_pid);
}

bool tracer_is_safe_under_seccomp(const struct tracer *tracer)
{
    return returns_survive_seccomp(trial_of(tracer));
}

void tracer_confirm_return_site(const struct tracer *tracer, struct address_key site)
{
    const bool has_probe = true;

    bpf_map__update_elem(tracer->bpf->maps.return_sites, &site, sizeof(site), &has_probe,
                         sizeof(has_probe), 0);
}

int tracer_stacks_fd(const struct tracer *tracer)
{
    return tracer->stacks ? ring_buffer__epoll_fd(tracer->stacks) : -1;
}

void tracer_take_stacks(const struct tracer *tracer)
{
    /* After counting has stopped, the rest is finite. */
    while (tracer->stacks && ring_buffer__consume(tracer->stacks) == -EAGAIN &&
           !tracer->bpf->bss->counting)
        continue;
}

int tracer_news_fd(const struct tracer *tracer)
{
    return ring_buffer__epoll_fd(tracer->events);
}

bool tracer_take_news(struct tracer *tracer, struct mapping_event *news)
{
    tracer->has_news = false;
    tracer->news.held = false;
    ring_buffer__consume(tracer->events);
    if (tracer->has_throttled && tracer->bpf->bss->counting)
        groups_throttle(tracer->groups);
    tracer->has_throttled = false;
    *news = tracer->news;
    return tracer->has_news;
}
