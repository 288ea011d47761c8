/* What the agent could not do, and why. */
#include "collect/collection.h"

static const char *const untimed_because[QUEUE_VERDICTS] = {
    [QUEUE_UNEXAMINED] = "their queue always had a call under way",
    [QUEUE_TIMED] = "the vendor gave none",
    [QUEUE_HAS_ODD_PROPERTIES] = "their queue has no profiling, and is out of order or has other "
                                 "properties that a twin could not keep",
    [QUEUE_HAS_SIDE_DOOR] = "their queue has no profiling, and the program may send it commands "
                            "through an extension",
    [QUEUE_TWIN_REFUSED] = "their queue has no profiling, and the vendor would make no twin of it",
    [QUEUE_BACKLOGGED] = "too many commands were waiting",
};

static void describe_stay(struct profile *profile, const struct stay *stay)
{
    const struct hip_join *hip = stay->hip;

    if (stay->session->memory->ending == AGENT_GAVE_UP)
        profile_add_finding(profile, "agent_interrupted", "warning", 1,
                            "bpfprof stood still for 5 s, so the agent went dormant. What it "
                            "counted covers only the time before that.");
    if (!hip)
        return;
    if (stay->session->memory->answers[API_HIP] == ANSWER_DISPLACED || hip->has_lost_track)
        profile_add_finding(profile, "agent_interrupted", "warning", 1,
                            "HIP's device times cover only the start of the run: %s.",
                            hip->has_lost_track ? "its records came faster than they could be read"
                                                : "another tracer took the agent's place");
    if (hip->untimed_graph_kernels)
        profile_add_finding(profile, "untimed_work", "info", (int64_t)hip->untimed_graph_kernels,
                            "Kernels in HIP graphs have no device time, because this version %s.",
                            hip->records == RECORDS_WITH_IDS
                                ? "does not name them in its records"
                                : "can give one kernel another's times. ROCm 7 does not");
}

void collect_agent_findings(struct collection *collection)
{
    const struct agent *agent = collection->observer ? collection->observer->agent : NULL;
    struct profile *profile = collection->profile;

    if (!agent)
        return;
    for (guint i = 0; i < agent->refusals->len; i++)
        profile_add_finding(profile, "agent_refused", "warning", 1, "%s.",
                            (const char *)agent->refusals->pdata[i]);
    if (agent->has_missed_calls)
        profile_add_finding(profile, "agent_interrupted", "warning", 1,
                            "Some OpenCL calls may be missing: they came from another thread or "
                            "loader before the agent was ready for them.");
    for (int verdict = 0; verdict < QUEUE_VERDICTS; verdict++)
        if (agent->history->untimed[verdict])
            profile_add_finding(
                profile, "untimed_work", "info", (int64_t)agent->history->untimed[verdict],
                "OpenCL commands have no device time, because %s.", untimed_because[verdict]);
    FOR_EACH_ROW(stay, stay, agent->stays)
        describe_stay(profile, stay);
}
