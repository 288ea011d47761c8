#include "probe/groups.h"

#include <errno.h>

#include "probe/skeleton.h"
#include "probe/sweeper.h"

/* Long enough for the short calls that an old link saw begin to return through it. */
#define OVERLAP_US 10000

struct probe_group {
    const struct object *object;
    GArray *sites; /* all of one kind */
    struct links links;
    unsigned generation;
};

struct groups {
    const struct bpfprof_bpf *bpf;
    enum link_type type;
    pid_t pid;
    bool may_throttle;
    GPtrArray *all;
    GPtrArray *closers; /* threads that remove the links of earlier generations */
    GThreadPool *sweeper;
    struct links spare;
    bool lacks_main_thread;
    struct bpfprof_bpf *latecomer; /* holds the schedulers' program, if that was loaded later */
};

enum link_type one_ended(enum link_type type)
{
    return MIN(type, LINK_MULTI);
}

static struct bpf_program *program_for(const struct bpfprof_bpf *bpf, enum site_kind kind)
{
    struct bpf_program *const programs[SITE_KINDS] = {
        [SITE_CALL] = bpf->progs.call_entry,
        [SITE_FUNCTION] = bpf->progs.function_event,
        [SITE_SCHEDULER] = bpf->progs.scheduler_event,
        [SITE_DEVICE_EVENT] = bpf->progs.device_event,
        [SITE_LOADER_HOOK] = bpf->progs.loader_hook,
    };

    return programs[kind];
}

void groups_prepare_programs(const struct bpfprof_bpf *bpf, enum link_type type, bool for_functions)
{
    bool session = type == LINK_SESSION;

    bpf_program__set_autoload(bpf->progs.call_session, session);
    bpf_program__set_autoload(bpf->progs.call_entry, !session);
    bpf_program__set_autoload(bpf->progs.call_return, !session);
    bpf_program__set_autoload(bpf->progs.function_event, for_functions);
    link_prepare_program(bpf->progs.call_session, LINK_SESSION);
    link_prepare_program(bpf->progs.call_return, one_ended(type));
    link_prepare_program(bpf->progs.do_nothing, one_ended(type));
    for (enum site_kind kind = SITE_CALL; kind < SITE_KINDS; kind++)
        link_prepare_program(program_for(bpf, kind), one_ended(type));
}

struct groups *groups_new(const struct bpfprof_bpf *bpf, enum link_type type, pid_t pid,
                          bool may_throttle)
{
    struct groups *groups = g_new(struct groups, 1);

    *groups = (struct groups){bpf,
                              type,
                              pid,
                              may_throttle,
                              g_ptr_array_new(),
                              g_ptr_array_new(),
                              g_thread_pool_new(sweep_run, NULL, 1, false, NULL),
                              .spare = links_new()};
    return groups;
}

static void free_group(struct probe_group *group, struct links *leftovers)
{
    links_take(leftovers, &group->links);
    g_array_unref(group->sites);
    g_free(group);
}

void groups_free(struct groups *groups)
{
    if (!groups)
        return;
    for (guint i = 0; i < groups->all->len; i++)
        free_group(groups->all->pdata[i], &groups->spare);
    links_free(&groups->spare);
    g_thread_pool_free(groups->sweeper, false, true);
    for (guint i = 0; i < groups->closers->len; i++)
        g_thread_join(groups->closers->pdata[i]);
    g_ptr_array_unref(groups->all);
    g_ptr_array_unref(groups->closers);
    bpfprof_bpf__destroy(groups->latecomer);
    g_free(groups);
}

/* From a second copy of the object, which shares all of the first one's maps. */
bool groups_load_for_schedulers(struct groups *groups)
{
    if (groups->latecomer || bpf_program__autoload(program_for(groups->bpf, SITE_SCHEDULER)))
        return true;

    struct bpfprof_bpf *copy = bpfprof_bpf__open();
    struct bpf_map *map = NULL, *original = NULL;
    bool shares = copy;

    while (shares && (map = bpf_object__next_map(copy->obj, map))) {
        original = bpf_object__next_map(groups->bpf->obj, original);
        shares = bpf_map__reuse_fd(map, bpf_map__fd(original)) == 0;
    }
    for (struct bpf_program *program = NULL;
         shares && (program = bpf_object__next_program(copy->obj, program));)
        bpf_program__set_autoload(program, program == program_for(copy, SITE_SCHEDULER));
    if (shares)
        link_prepare_program(program_for(copy, SITE_SCHEDULER), one_ended(groups->type));
    if (shares && bpf_object__load(copy->obj) == 0)
        groups->latecomer = copy;
    else
        bpfprof_bpf__destroy(copy);
    return groups->latecomer;
}

static int attach_calls(const struct groups *groups, struct probe_set *probes, struct links *links)
{
    const struct bpfprof_bpf *bpf = groups->bpf;

    if (groups->type == LINK_SESSION)
        return link_attach(bpf->progs.call_session, groups->type, probes, links);

    /* Returns first: a return without its entry is ignored, but an entry needs its return. */
    probes->on_return = true;

    int status = link_attach(bpf->progs.call_return, groups->type, probes, links);

    probes->on_return = false;
    return status ?: link_attach(bpf->progs.call_entry, groups->type, probes, links);
}

static uint64_t offset_of(const struct probe_group *group, guint index)
{
    const uint64_t address = g_array_index(group->sites, struct site, index).address;

    return object_file_offset(group->object, object_bytes(group->object, address).bytes);
}

static int attach_group(const struct groups *groups, struct probe_group *group)
{
    const guint count = group->sites->len;
    g_autofree uint64_t *offsets = g_new(uint64_t, count);
    g_autofree uint64_t *cookies = g_new(uint64_t, count);
    struct probe_set probes = {group->object->fd, groups->pid, false, count, offsets, cookies};
    const struct site *sites = (const struct site *)group->sites->data;

    if (!count)
        return 0;
    /* Backwards, so that a function's exits are in before its entry is. */
    for (guint i = 0; i < count; i++) {
        struct site site = sites[count - 1 - i];

        site.cookie.generation = group->generation;
        offsets[i] = offset_of(group, count - 1 - i);
        cookies[i] = site.cookie.word;
    }
    if (sites->kind == SITE_CALL)
        return attach_calls(groups, &probes, &group->links);

    const struct bpfprof_bpf *holder =
        sites->kind == SITE_SCHEDULER && groups->latecomer ? groups->latecomer : groups->bpf;

    return link_attach(program_for(holder, sites->kind), one_ended(groups->type), &probes,
                       &group->links);
}

static unsigned subject_of(const struct site *site)
{
    return site->kind == SITE_SCHEDULER ? SUBJECT_MIGRATIONS : site->cookie.subject;
}

/* Sites with the same number go in together. */
static size_t group_number(const struct groups *groups, const struct site *site)
{
    /* A perf event comes out alone anyway. */
    unsigned size = groups->type == LINK_PERF_EVENT ? 1 : GENERATIONS;

    return site->kind + (groups->may_throttle && site->may_be_throttled
                             ? (1 + subject_of(site) / size) * SITE_KINDS
                             : 0);
}

int groups_attach(struct groups *groups, const struct object *object, const GArray *sites)
{
    g_autoptr(GHashTable) by_number = g_hash_table_new(NULL, NULL);
    guint first = groups->all->len;
    int status = 0;

    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        void *number = GSIZE_TO_POINTER(group_number(groups, site));
        struct probe_group *group = g_hash_table_lookup(by_number, number);

        if (!group) {
            group = g_new(struct probe_group, 1);
            *group = (struct probe_group){object, g_array_new(false, false, sizeof(*site)),
                                          links_new(), 0};
            g_hash_table_insert(by_number, number, group);
            g_ptr_array_add(groups->all, group);
        }
        g_array_append_val(group->sites, *site);
    }
    links_hold_up_removal(true);
    for (guint i = first; i < groups->all->len && !status; i++)
        status = attach_group(groups, groups->all->pdata[i]);
    links_hold_up_removal(false);
    groups->bpf->bss->sweep_is_due = false;
    /* ESRCH: the target has ended, which the caller is about to notice. */
    return status == -ESRCH ? 0 : status;
}

static void *close_links_soon(void *links)
{
    g_usleep(OVERLAP_US);
    links_free(links);
    g_free(links);
    return NULL;
}

static void close_in_background(struct groups *groups, struct links links)
{
    g_ptr_array_add(groups->closers,
                    g_thread_new("close", close_links_soon, g_memdup2(&links, sizeof(links))));
}

/* Returns whether there were any. */
static bool drop_throttled_sites(const struct groups *groups, GArray *sites)
{
    guint before = sites->len;

    for (guint i = sites->len; i-- > 0;) {
        const struct site *site = &g_array_index(sites, struct site, i);

        if (site->may_be_throttled && groups->bpf->bss->meters[subject_of(site)].is_off)
            g_array_remove_index(sites, i);
    }
    return sites->len < before;
}

void groups_throttle(struct groups *groups)
{
    for (guint i = 0; !groups->lacks_main_thread && i < groups->all->len; i++) {
        struct probe_group *group = groups->all->pdata[i];
        struct links old = group->links;

        if (!drop_throttled_sites(groups, group->sites))
            continue;
        group->links = links_new();
        group->generation++;
        if (attach_group(groups, group) == 0)
            close_in_background(groups, old);
        else
            links_take(&group->links, &old);
    }
}

void groups_sweep_children(struct groups *groups)
{
    /* A perf event clears a child at its first hit. Without a main thread, no link wants any. */
    if (groups->type == LINK_PERF_EVENT || groups->lacks_main_thread)
        return;

    struct sweep *sweep = NULL;

    for (guint i = 0; i < groups->all->len; i++) {
        const struct probe_group *group = groups->all->pdata[i];
        const guint count = group->sites->len;
        g_autofree uint64_t *offsets = g_new(uint64_t, count);

        if (!count || g_array_index(group->sites, struct site, 0).kind == SITE_LOADER_HOOK)
            continue;
        for (guint site = 0; site < count; site++)
            offsets[site] = offset_of(group, site);
        sweep = sweep
                    ?: sweep_new((struct trial){groups->bpf->progs.do_nothing, LINK_MULTI},
                                 groups->pid, (volatile bool *)&groups->bpf->bss->sweep_is_due);
        sweep_add(sweep,
                  &(struct probe_set){group->object->fd, .count = count, .offsets = offsets});
    }
    /* Without one, forks are not told of again until there are more probes. */
    if (sweep)
        g_thread_pool_push(groups->sweeper, sweep, NULL);
}

void groups_remove(struct groups *groups, const struct object *object)
{
    struct links links = links_new();

    /* A sweep that came later would set the breakpoints again, in what is then another file. */
    g_thread_pool_free(groups->sweeper, false, true);
    groups->sweeper = g_thread_pool_new(sweep_run, NULL, 1, false, NULL);
    for (guint i = groups->all->len; i-- > 0;)
        if (((struct probe_group *)groups->all->pdata[i])->object == object)
            free_group(g_ptr_array_remove_index(groups->all, i), &links);
    links_free(&links);
}

bool groups_move(struct groups *groups, pid_t thread, bool is_main_thread)
{
    groups->lacks_main_thread = groups->type != LINK_PERF_EVENT && !is_main_thread;
    if (groups->lacks_main_thread)
        return false;

    struct links old = links_new();

    for (guint i = 0; i < groups->all->len; i++) {
        struct probe_group *group = groups->all->pdata[i];

        links_take(&old, &group->links);
        group->links = links_new();
    }
    /* An old multi link would count too. An old perf event does nothing, and is slow to close. */
    if (groups->type == LINK_PERF_EVENT)
        links_take(&groups->spare, &old);
    else
        links_free(&old);
    groups->pid = thread;
    for (guint i = 0; i < groups->all->len; i++)
        attach_group(groups, groups->all->pdata[i]);
    return true;
}

struct links *groups_spare_links(struct groups *groups)
{
    return &groups->spare;
}

void groups_begin_removal(struct groups *groups)
{
    for (guint i = 0; i < groups->all->len; i++)
        free_group(groups->all->pdata[i], &groups->spare);
    g_ptr_array_set_size(groups->all, 0);
    links_hand_over(&groups->spare);
    if (groups->spare.multi->len || groups->spare.single->len) {
        close_in_background(groups, groups->spare);
        groups->spare = links_new();
    }
}
