#include "probe/sweeper.h"

#include <fcntl.h>
#include <unistd.h>

/* Most children have called exec by then, and a server that forks all the time gets few sweeps. */
#define DELAY_US 100000

struct sweep {
    struct trial trial;
    pid_t pid;
    volatile bool *is_due;
    GArray *sets; /* struct probe_set */
};

struct sweep *sweep_new(struct trial trial, pid_t pid, volatile bool *is_due)
{
    struct sweep *sweep = g_new(struct sweep, 1);

    *sweep = (struct sweep){trial, pid, NULL, g_array_new(false, false, sizeof(struct probe_set))};
    sweep->is_due = is_due;
    return sweep;
}

void sweep_add(struct sweep *sweep, const struct probe_set *probes)
{
    const struct probe_set copy = {
        fcntl(probes->file, F_DUPFD_CLOEXEC, 0), sweep->pid, .count = probes->count,
        .offsets = g_memdup2(probes->offsets, probes->count * sizeof(*probes->offsets))};

    g_array_append_val(sweep->sets, copy);
}

void sweep_run(void *pointer, void *unused G_GNUC_UNUSED)
{
    struct sweep *sweep = pointer;
    struct links links = links_new();

    g_usleep(DELAY_US);
    *sweep->is_due = false;
    for (guint i = 0; i < sweep->sets->len; i++) {
        const struct probe_set *probes = &g_array_index(sweep->sets, struct probe_set, i);

        link_attach(sweep->trial.program, sweep->trial.type, probes, &links);
        close(probes->file);
        g_free((void *)probes->offsets);
    }
    links_free(&links);
    g_array_unref(sweep->sets);
    g_free(sweep);
}
