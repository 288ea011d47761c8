/* What a reader must know about the parts of the target that the figures don't cover. */
#include "collect/collection.h"
#include "probe/skeleton.h"

#define MAX_PROBLEMS_TOLD 5

static void describe_sighting(struct profile *profile, const struct sighting *sighting)
{
    const char *path = sighting->object->path;

    for (guint i = 0; i < MIN(sighting->problems->len, MAX_PROBLEMS_TOLD); i++)
        profile_add_finding(profile, "not_probed", "warning", 1, "Not probed in %s: %s.", path,
                            (const char *)sighting->problems->pdata[i]);
    if (sighting->problems->len > MAX_PROBLEMS_TOLD)
        profile_add_finding(profile, "not_probed", "warning",
                            sighting->problems->len - MAX_PROBLEMS_TOLD,
                            "More in %s was not probed. `bpfprof list` shows all of it.", path);
    if (sighting->late && sighting->probed && sighting->runtime->kind < RUNTIME_SUPPORT)
        profile_add_finding(profile, "loaded_late", "warning", 1,
                            "%s was loaded during the run. What it did in the moment before its "
                            "probes were in is not counted.",
                            path);
}

static void describe_handles(const struct collection *collection)
{
    int64_t unnamed = 0, replays = 0;

    for (guint i = 0; i < collection->tallies->len; i++) {
        const struct work_tally *tally = collection->tallies->pdata[i];

        if (tally->is_handle)
            *(tally->key.type == WORK_HIP_GRAPH ? &replays : &unnamed) +=
                (int64_t)tally->totals.count;
    }
    if (unnamed)
        profile_add_finding(collection->profile, "unnamed_kernels", "info", unnamed,
                            "Some kernels are shown by handle, because their names can't be read "
                            "from this runtime's objects. `bpfprof -- CMD` sees names as kernels "
                            "are created.");
    if (replays)
        profile_add_finding(collection->profile, "graph_launches", "info", replays,
                            "A HIP graph that was not seen to be captured, or may have been edited "
                            "since, has its replays in a row of its own.");
}

void collect_findings(struct collection *collection)
{
    const struct discovery *discovery = collection->discovery;
    struct profile *profile = collection->profile;

    for (guint i = 0; i < discovery->sightings->len; i++)
        describe_sighting(profile, &g_array_index(discovery->sightings, struct sighting, i));
    if (discovery->gaps)
        profile_add_finding(profile, "probe_gap", "warning", discovery->gaps,
                            "Some probes were out for part of the run, because the main thread "
                            "ended or a loaded file was opened for writing. Calls in that time are "
                            "not counted.");
    if (discovery->unseen_runtimes)
        profile_add_finding(profile, "loaded_late", "warning", discovery->unseen_runtimes,
                            "A runtime was loaded during the run, and was gone before it could be "
                            "probed. `bpfprof -- CMD` misses no call.");
    describe_handles(collection);
    if (!discovery_has_work(discovery) && !discovery->unseen_runtimes)
        profile_add_finding(profile, "no_runtime", "warning", 1,
                            discovery->tracer->bpf->rodata->from_start
                                ? "The command never loaded HIP, OpenCL or a task scheduler, and "
                                  "no child of it was seen to use one."
                                : "The process never loaded HIP, OpenCL or a task scheduler. If a "
                                  "child of it does the work, use --children.");
}
