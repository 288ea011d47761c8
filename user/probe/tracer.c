#include "probe/tracer.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <gelf.h>
#include <linux/membarrier.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "fail.h"
#include "monotonic.h"
#include "probe/own_code.h"
#include "probe/skeleton.h"
#include "target/host.h"

#define STACK_BUFFER_SIZE (64 << 20)
#define MAX_QUEUED_GOMP_TASKS 32768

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

/* For programs that run only at the probed instruction, or only at the return. */
static enum link_type one_ended(const struct tracer *tracer)
{
    return MIN(tracer->link_type, LINK_MULTI);
}

static struct bpf_program *program_for(const struct bpfprof_bpf *bpf, enum site_kind kind)
{
    struct bpf_program *const programs[SITE_KINDS] = {
        [SITE_CALL] = bpf->progs.call_entry,
        [SITE_SCHEDULER] = bpf->progs.scheduler_event,
        [SITE_DEVICE_EVENT] = bpf->progs.device_event,
        [SITE_LOADER_HOOK] = bpf->progs.loader_hook,
    };

    return programs[kind];
}

static void choose_programs(struct tracer *tracer)
{
    struct bpfprof_bpf *bpf = tracer->bpf;
    bool session = tracer->link_type == LINK_SESSION;

    bpf_program__set_autoload(bpf->progs.call_session, session);
    bpf_program__set_autoload(bpf->progs.call_entry, !session);
    bpf_program__set_autoload(bpf->progs.call_return, !session);
    link_prepare_program(bpf->progs.call_session, LINK_SESSION);
    link_prepare_program(bpf->progs.call_return, one_ended(tracer));
    link_prepare_program(bpf->progs.do_nothing, one_ended(tracer));
    for (enum site_kind kind = SITE_CALL; kind < SITE_KINDS; kind++)
        link_prepare_program(program_for(bpf, kind), one_ended(tracer));
}

/* Even an empty table takes memory for its buckets. */
static void leave_out_tasks(const struct bpfprof_bpf *bpf)
{
    struct bpf_map *const unused[] = {
        bpf->maps.regions, bpf->maps.region_rows, bpf->maps.drawn_sites, bpf->maps.nodes,
        bpf->maps.groups,  bpf->maps.task_frames, bpf->maps.task_lengths};

    for (size_t i = 0; i < G_N_ELEMENTS(unused); i++)
        bpf_map__set_max_entries(unused[i], 1);
    bpf_map__set_max_entries(bpf->maps.tickets, MAX_QUEUED_GOMP_TASKS);
    bpf_program__set_autoload(bpf->progs.context_switch, false);
}

static struct trial trial_of(const struct tracer *tracer)
{
    return (struct trial){tracer->bpf->progs.do_nothing, one_ended(tracer)};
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

static bool load(struct tracer *tracer, const struct tracer_options *options, GError **error)
{
    struct stat namespace;

    libbpf_set_print(print_libbpf_message);
    if (stat("/proc/self/ns/pid", &namespace))
        return FAIL(error, "can't read /proc/self/ns/pid: %s", g_strerror(errno));
    if (!choose_link_type(&tracer->link_type, error))
        return false;

    struct bpfprof_bpf *bpf = tracer->bpf = bpfprof_bpf__open();

    if (!bpf)
        return explain_load_failure(errno, error);
    bpf->rodata->pid_namespace = namespace.st_ino;
    bpf->rodata->target_pid = options->pid;
    bpf->rodata->from_start = bpf->bss->may_hold = options->started;
    bpf->rodata->cpu_mask_words = (libbpf_num_possible_cpus() + 63) / 64;
    bpf->rodata->trace_tasks = options->trace_tasks;
    if (!options->trace_tasks)
        leave_out_tasks(bpf);
    bpf->rodata->record_stacks = options->take_stack;
    if (options->take_stack)
        bpf_map__set_max_entries(bpf->maps.stack_samples, STACK_BUFFER_SIZE);
    for (int i = 0; i < MAX_RUNTIME_MARKERS && options->runtime_markers[i]; i++)
        bpf->rodata->runtime_markers[i] = elf_gnu_hash(options->runtime_markers[i]);
    choose_programs(tracer);
    if (bpfprof_bpf__load(bpf) || bpfprof_bpf__attach(bpf))
        return explain_load_failure(errno, error);
    if (options->trace_tasks &&
        !measure_traps(trial_of(tracer), &tracer->links, (uint64_t *)bpf->bss->trap_ns))
        return FAIL(error, "the kernel refused the probe that measures what a probe costs");
    tracer->events =
        ring_buffer__new(bpf_map__fd(bpf->maps.mapping_events), note_news, tracer, NULL);
    if (options->take_stack)
        tracer->stacks = ring_buffer__new(bpf_map__fd(bpf->maps.stack_samples), options->take_stack,
                                          options->stack_context, NULL);
    return (tracer->events && (tracer->stacks || !options->take_stack)) ||
           explain_load_failure(errno, error);
}

struct tracer *tracer_new(const struct tracer_options *options, GError **error)
{
    struct tracer *tracer = g_new(struct tracer, 1);

    *tracer = (struct tracer){.links = links_new(), .pid = options->pid};
    if (load(tracer, options, error))
        return tracer;
    tracer_free(tracer);
    return NULL;
}

void tracer_free(struct tracer *tracer)
{
    if (!tracer)
        return;
    links_free(&tracer->links);
    ring_buffer__free(tracer->events);
    ring_buffer__free(tracer->stacks);
    bpfprof_bpf__destroy(tracer->bpf);
    g_free(tracer);
}

static int attach_calls(struct tracer *tracer, struct probe_set *probes)
{
    const struct bpfprof_bpf *bpf = tracer->bpf;
    enum link_type type = tracer->link_type;

    if (type == LINK_SESSION)
        return link_attach(bpf->progs.call_session, type, probes, &tracer->links);

    /* Returns first: a return without its entry is ignored, but an entry needs its return. */
    probes->on_return = true;

    int status = link_attach(bpf->progs.call_return, type, probes, &tracer->links);

    probes->on_return = false;
    return status ?: link_attach(bpf->progs.call_entry, type, probes, &tracer->links);
}

static int attach_kind(struct tracer *tracer, const struct object *object, const GArray *sites,
                       enum site_kind kind)
{
    g_autofree uint64_t *offsets = g_new(uint64_t, sites->len);
    g_autofree uint64_t *cookies = g_new(uint64_t, sites->len);
    struct probe_set probes = {object->fd, tracer->pid, false, 0, offsets, cookies};

    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);

        if (site->kind != kind)
            continue;
        offsets[probes.count] =
            object_file_offset(object, object_bytes(object, site->address).bytes);
        cookies[probes.count++] = site->cookie;
    }
    if (!probes.count)
        return 0;
    tracer->bpf->bss->has_pocl |= kind == SITE_DEVICE_EVENT;
    if (kind == SITE_CALL)
        return attach_calls(tracer, &probes);
    return link_attach(program_for(tracer->bpf, kind), one_ended(tracer), &probes, &tracer->links);
}

bool tracer_attach(struct tracer *tracer, const struct object *object, const GArray *sites,
                   const struct catalog *catalog, GError **error)
{
    for (guint i = 0; i < catalog->functions->len; i++)
        tracer->bpf->bss->api_calls[i] = g_array_index(catalog->functions, struct function, i).call;
    for (guint i = 0; i < catalog->actions->len; i++)
        tracer->bpf->bss->actions[i] = g_array_index(catalog->actions, struct action, i);
    for (enum site_kind kind = SITE_CALL; kind < SITE_KINDS; kind++) {
        int status = attach_kind(tracer, object, sites, kind);

        /* ESRCH: the target has ended, which the caller is about to notice. */
        if (status && status != -ESRCH)
            return FAIL(error, "the kernel refused a probe: %s", g_strerror(-status));
    }
    return true;
}

bool tracer_is_safe_under_seccomp(const struct tracer *tracer)
{
    return returns_survive_seccomp(trial_of(tracer));
}

static void read_all_counters(const struct tracer *tracer)
{
    int iterator = bpf_iter_create(bpf_link__fd(tracer->bpf->links.read_all_counters));
    char nothing;

    while (read(iterator, &nothing, sizeof(nothing)) < 0 && errno == EAGAIN)
        continue;
    close(iterator);
}

uint64_t tracer_start_counting(struct tracer *tracer)
{
    tracer->stolen_ns = host_stolen_ns();
    read_all_counters(tracer);
    tracer->bpf->bss->counting_since_ns = now_ns();
    tracer->bpf->bss->counting = true;
    return tracer->bpf->bss->counting_since_ns;
}

uint64_t tracer_stop_counting(struct tracer *tracer)
{
    bool was_counting = tracer->bpf->bss->counting;

    tracer->bpf->bss->counting = false;
    tracer->bpf->bss->may_hold = false;

    uint64_t end_ns = now_ns();

    if (was_counting)
        read_all_counters(tracer);
    tracer->stolen_ns =
        was_counting && tracer->stolen_ns >= 0 ? host_stolen_ns() - tracer->stolen_ns : -1;
    /* An RCU grace period, which outlasts any handler that is running now. */
    syscall(SYS_membarrier, MEMBARRIER_CMD_GLOBAL, 0, 0);
    return end_ns;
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
    *news = tracer->news;
    return tracer->has_news;
}
