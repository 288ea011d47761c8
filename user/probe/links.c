#include "probe/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than libbpf 1.1 and the kernel headers of Debian 12. */
#define ATTACH_UPROBE_MULTI 48
#define ATTACH_UPROBE_SESSION 57
#define UPROBE_MULTI_RETURN 1

#define MAX_CLOSERS 64

/* The kernel removes perf events under one lock for the most part, so more would only queue. */
#define MAX_SLOW_CLOSERS 4

static int slow_links;
static GMutex turnstile;

struct multi_link_request {
    uint32_t program, target, attach_type, link_flags;
    uint64_t path, offsets, reference_counter_offsets, cookies;
    uint32_t count, flags;
    int32_t pid;
    uint32_t padding;
};

static enum bpf_attach_type attach_type(enum link_type type)
{
    return type == LINK_SESSION ? ATTACH_UPROBE_SESSION : ATTACH_UPROBE_MULTI;
}

static int create_multi_link(int program, enum link_type type, const char *path,
                             const struct probe_set *probes)
{
    struct multi_link_request request = {
        .program = program,
        .attach_type = attach_type(type),
        .path = (uintptr_t)path,
        .offsets = (uintptr_t)probes->offsets,
        .cookies = (uintptr_t)probes->cookies,
        .count = probes->count,
        .flags = probes->on_return ? UPROBE_MULTI_RETURN : 0,
        .pid = probes->pid,
    };
    int link = (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof(request));

    return link < 0 ? -errno : link;
}

static bool kernel_has(enum link_type type)
{
    const struct bpf_insn return_zero[] = {{.code = BPF_ALU64 | BPF_MOV | BPF_K},
                                           {.code = BPF_JMP | BPF_EXIT}};
    LIBBPF_OPTS(bpf_prog_load_opts, options, .expected_attach_type = attach_type(type));
    int program = bpf_prog_load(BPF_PROG_TYPE_KPROBE, NULL, "GPL", return_zero,
                                G_N_ELEMENTS(return_zero), &options);
    const uint64_t offset = 0;
    struct probe_set any = {.count = 1, .offsets = &offset};
    struct probe_set bad_pid = {.count = 1, .offsets = &offset, .pid = -1};

    /*
     * A kernel that knows the link type gets as far as rejecting the directory. The first ones
     * matched only one thread of a process; the fix for that also began to reject negative pids.
     */
    bool usable = program >= 0 && create_multi_link(program, type, "/", &any) == -EBADF &&
                  create_multi_link(program, type, "/", &bad_pid) == -EINVAL;

    close(program);
    return usable;
}

enum link_type link_best_type(void)
{
    if (kernel_has(LINK_SESSION))
        return LINK_SESSION;
    return kernel_has(LINK_MULTI) ? LINK_MULTI : LINK_PERF_EVENT;
}

void link_prepare_program(struct bpf_program *program, enum link_type type)
{
    if (type != LINK_PERF_EVENT)
        bpf_program__set_expected_attach_type(program, attach_type(type));
}

int link_attach(const struct bpf_program *program, enum link_type type,
                const struct probe_set *probes, struct links *links)
{
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", probes->file);

    if (type != LINK_PERF_EVENT) {
        int link = create_multi_link(bpf_program__fd(program), type, path, probes);

        if (link >= 0)
            g_array_append_val(links->multi, link);
        return MIN(link, 0);
    }
    for (unsigned i = 0; i < probes->count; i++) {
        LIBBPF_OPTS(bpf_uprobe_opts, options, .bpf_cookie = probes->cookies[i],
                    .retprobe = probes->on_return);
        struct bpf_link *link = bpf_program__attach_uprobe_opts(program, probes->pid, path,
                                                                probes->offsets[i], &options);

        if (!link)
            return -errno;
        g_ptr_array_add(links->single, link);
        g_atomic_int_inc(&slow_links);
    }
    return 0;
}

struct links links_new(void)
{
    return (struct links){g_array_new(false, false, sizeof(int)), g_ptr_array_new()};
}

void links_take(struct links *links, struct links *more)
{
    g_array_append_vals(links->multi, more->multi->data, more->multi->len);
    g_array_unref(more->multi);
    g_ptr_array_extend_and_steal(links->single, more->single);
}

static void close_multi_link(void *link, void *unused G_GNUC_UNUSED)
{
    close(GPOINTER_TO_INT(link));
}

static void close_single_link(void *link, void *unused G_GNUC_UNUSED)
{
    g_mutex_lock(&turnstile);
    g_mutex_unlock(&turnstile);
    bpf_link__destroy(link);
    g_atomic_int_add(&slow_links, -1);
}

void links_free(struct links *links)
{
    /* Each close waits for grace periods of the kernel's, some of which can be shared. */
    GThreadPool *multi = g_thread_pool_new(close_multi_link, NULL, MAX_CLOSERS, false, NULL);
    GThreadPool *single = g_thread_pool_new(close_single_link, NULL, MAX_SLOW_CLOSERS, false, NULL);

    for (guint i = 0; i < links->multi->len; i++)
        g_thread_pool_push(multi, GINT_TO_POINTER(g_array_index(links->multi, int, i)), NULL);
    for (guint i = 0; i < links->single->len; i++)
        g_thread_pool_push(single, links->single->pdata[i], NULL);
    g_thread_pool_free(multi, false, true);
    g_thread_pool_free(single, false, true);
    g_array_unref(links->multi);
    g_ptr_array_unref(links->single);
}

void links_hold_up_removal(bool hold)
{
    (hold ? g_mutex_lock : g_mutex_unlock)(&turnstile);
}

unsigned links_slow_count(void)
{
    return g_atomic_int_get(&slow_links);
}

/* One that is attached nowhere, and ends with its descriptor. */
static int mount_private_bpffs(void)
{
    int context = (int)syscall(SYS_fsopen, "bpf", FSOPEN_CLOEXEC), folder = -1;

    if (context >= 0 && syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) == 0)
        folder = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
    close(context);
    return folder;
}

/* The kernel frees a link in a thread of its own when the last reference is a pin's. */
void links_hand_over(struct links *links)
{
    const int folder = links->multi->len ? mount_private_bpffs() : -1;

    for (guint i = links->multi->len; folder >= 0 && i-- > 0;) {
        const int link = g_array_index(links->multi, int, i);
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d/%u", folder, i);

        if (bpf_obj_pin(link, path) == 0) {
            close(link);
            unlink(path);
            g_array_remove_index(links->multi, i);
        }
    }
    close(folder);
}

void link_run_iterator(const struct bpf_link *link)
{
    int iterator = bpf_iter_create(bpf_link__fd(link));
    char nothing;

    while (read(iterator, &nothing, sizeof(nothing)) < 0 && errno == EAGAIN)
        continue;
    close(iterator);
}
