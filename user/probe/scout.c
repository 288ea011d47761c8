#include "probe/scout.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <unistd.h>

#include "fail.h"
#include "probe/hold_guard.h"
#include "probe/tracer.h"
#include "scout.skel.h"
#include "target/capabilities.h"
#include "target/host.h"

struct scout {
    struct scout_bpf *bpf;
    struct ring_buffer *ring;
    GArray *news;
    struct hold_guard guard;
};

static int note_news(void *context, void *data, size_t size G_GNUC_UNUSED)
{
    g_array_append_vals(((struct scout *)context)->news, data, 1);
    return 0;
}

static bool load(struct scout *scout, const char *const *runtime_markers)
{
    struct scout_bpf *bpf = scout->bpf = scout_bpf__open();

    if (!bpf)
        return false;
    bpf->rodata->pid_namespace = own_pid_namespace();
    bpf->rodata->own_pid = getpid();
    bpf->rodata->own_uid = getuid();
    bpf->rodata->may_signal_anyone = capability_is_held(CAP_KILL);
    hash_markers(bpf->rodata->runtime_markers, runtime_markers);
    return scout_bpf__load(bpf) == 0 && scout_bpf__attach(bpf) == 0 &&
           (scout->ring = ring_buffer__new(bpf_map__fd(bpf->maps.news), note_news, scout, NULL));
}

struct scout *scout_new(const char *const *runtime_markers, bool may_hold, GError **error)
{
    struct scout *scout = g_new0(struct scout, 1);

    if (load(scout, runtime_markers) &&
        (!may_hold || hold_guard_start(&scout->guard, bpf_map__fd(scout->bpf->maps.marks)))) {
        scout->bpf->bss->may_hold = may_hold;
        return scout;
    }
    (void)FAIL(error, "%s. It takes Linux 5.17 or later; BPFPROF_DEBUG=1 shows more",
               g_strerror(errno));
    scout_free(scout);
    return NULL;
}

void scout_free(struct scout *scout)
{
    if (!scout)
        return;
    hold_guard_dismiss(&scout->guard);
    ring_buffer__free(scout->ring);
    scout_bpf__destroy(scout->bpf);
    g_free(scout);
}

void scout_mark(const struct scout *scout, pid_t pid, enum mark mark)
{
    bpf_map_update_elem(bpf_map__fd(scout->bpf->maps.marks), &pid, &(u8){mark}, BPF_ANY);
}

void scout_begin(const struct scout *scout)
{
    /* Twice: a process may fork before the search has come to it, and its child after it. */
    for (int pass = 0; pass < 2; pass++)
        link_run_iterator(scout->bpf->links.find_relatives);
}

void scout_stop_holding(const struct scout *scout)
{
    scout->bpf->bss->may_hold = false;
}

bool scout_has_seen_descendants(const struct scout *scout)
{
    return scout->bpf->bss->has_descendants;
}

int scout_news_fd(const struct scout *scout)
{
    return ring_buffer__epoll_fd(scout->ring);
}

GArray *scout_take_news(struct scout *scout)
{
    scout->news = g_array_new(false, false, sizeof(struct descendant_news));
    ring_buffer__consume(scout->ring);
    return g_steal_pointer(&scout->news);
}

enum file_verdict scout_verdict(const struct scout *scout, const struct file_identity *file)
{
    u8 verdict = 0;

    bpf_map_lookup_elem(bpf_map__fd(scout->bpf->maps.verdicts), file, &verdict);
    return verdict;
}

void scout_judge(const struct scout *scout, const struct file_identity *file,
                 enum file_verdict verdict)
{
    bpf_map_update_elem(bpf_map__fd(scout->bpf->maps.verdicts), file, &(u8){verdict}, BPF_ANY);
}

int64_t scout_losses(const struct scout *scout)
{
    return (int64_t)scout->bpf->bss->descendants_lost;
}

int64_t scout_untold_forks(const struct scout *scout)
{
    return MAX((int64_t)scout->bpf->bss->forks_given_time, 0);
}
