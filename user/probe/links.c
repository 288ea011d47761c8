#include "probe/links.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Newer than libbpf 1.1 and the kernel headers of Debian 12. */
#define ATTACH_UPROBE_MULTI 48
#define ATTACH_UPROBE_SESSION 57
#define UPROBE_MULTI_RETURN 1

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

static void *close_link(void *link)
{
    close(GPOINTER_TO_INT(link));
    return NULL;
}

void links_free(struct links *links)
{
    g_autoptr(GPtrArray) closers = g_ptr_array_new();

    /* Each close waits for a grace period of the kernel's, and multi links can share one. */
    for (guint i = 0; i < links->multi->len; i++)
        g_ptr_array_add(closers,
                        g_thread_new("detach", close_link,
                                     GINT_TO_POINTER(g_array_index(links->multi, int, i))));
    for (guint i = 0; i < links->single->len; i++)
        bpf_link__destroy(links->single->pdata[i]);
    for (guint i = 0; i < closers->len; i++)
        g_thread_join(closers->pdata[i]);
    g_array_unref(links->multi);
    g_ptr_array_unref(links->single);
}

void link_run_iterator(const struct bpf_link *link)
{
    int iterator = bpf_iter_create(bpf_link__fd(link));
    char nothing;

    while (read(iterator, &nothing, sizeof(nothing)) < 0 && errno == EAGAIN)
        continue;
    close(iterator);
}
