#include "cli/member.h"

#include <signal.h>

#include "cli/outputs.h"
#include "cli/terminal.h"
#include "collect/collect.h"
#include "collect/spill.h"
#include "probe/counting.h"
#include "profile/one_run.h"

struct member *member_new(struct process *process, enum origin origin,
                          const struct options *options, GError **error)
{
    struct member *member = g_new(struct member, 1);

    *member = (struct member){origin, process, .stacks = stacks_new(process)};

    member->is_held = origin == ORIGIN_FORKED || origin == ORIGIN_HELD;

    const struct tracer_options tracing = {.from_start =
                                               origin == ORIGIN_COMMAND || origin == ORIGIN_HELD,
                                           .may_hold = origin == ORIGIN_COMMAND || member->is_held,
                                           .take_stack = options->stacks ? stacks_add : NULL,
                                           .stack_context = member->stacks};

    member->discovery = discovery_new(process, &options->wishes, &tracing, error);
    if (member->discovery) {
        member->observer = observer_new(member->discovery);
        return member;
    }
    member_free_all_but_tracer(member);
    return NULL;
}

struct tracer *member_free_all_but_tracer(struct member *member)
{
    observer_free(member->observer);

    struct tracer *tracer = member->discovery ? g_steal_pointer(&member->discovery->tracer) : NULL;

    if (tracer)
        spill_forget(tracer);
    discovery_free(member->discovery);
    stacks_free(member->stacks);
    process_free(member->process);
    g_clear_error(&member->trouble);
    g_free(member);
    return tracer;
}

static void tell_of_sightings(struct member *member)
{
    const GArray *sightings = member->discovery->sightings;

    for (; member->sightings_told < sightings->len; member->sightings_told++) {
        const struct sighting *sighting =
            &g_array_index(sightings, struct sighting, member->sightings_told);
        const char *title = sighting->runtime->title, *path = sighting->object->path;

        if (!sighting->probed)
            say_once("can't probe %s in %s: %s", title, path,
                     sighting->problems->len ? (const char *)sighting->problems->pdata[0]
                                             : "no code");
        else if (sighting->runtime->kind < RUNTIME_SUPPORT)
            say_once("found %s in %s", title, path);
    }
}

static struct agent *agent_of(const struct member *member)
{
    return member->observer ? member->observer->agent : NULL;
}

/* A process that was named, and can't take the agent, is an error. For others the probes do. */
static bool update_agent(struct member *member, GError **error)
{
    struct agent *agent = agent_of(member);
    const struct process *process = member->process;

    if (!agent)
        return true;
    if (error && !agent_could_enter(agent, error))
        return false;
    if (!agent_update(agent, &member->is_held, error) && error)
        return false;
    for (; member->refusals_told < agent->refusals->len; member->refusals_told++)
        say("%s (pid %d): %s", process->name, process->pid,
            (const char *)agent->refusals->pdata[member->refusals_told]);
    return true;
}

bool member_attach(struct member *member, GError **error)
{
    /* Twice: what the target loads before the loader's probe is in brings no news. */
    for (int pass = 0; pass < 2; pass++)
        if (!discovery_update(member->discovery, 0, member->origin == ORIGIN_LATE, error))
            return false;
    tell_of_sightings(member);
    member->is_ready = true;
    return update_agent(member, member->origin == ORIGIN_PID ? error : NULL);
}

void member_start(struct member *member, bool paused)
{
    member->is_counting = true;
    counting_start(member->discovery->tracer, paused);
    observer_follow_counting(member->observer);
}

void member_set_paused(const struct member *member, bool paused)
{
    (paused ? counting_pause : counting_resume)(member->discovery->tracer);
    observer_follow_counting(member->observer);
}

void member_add_waits(const struct member *member, GArray *waits)
{
    const struct pollfd own[] = {
        {.fd = member->process->pidfd, .events = POLLIN},
        {.fd = tracer_news_fd(member->discovery->tracer), .events = POLLIN},
        {.fd = tracer_stacks_fd(member->discovery->tracer), .events = POLLIN},
        {.fd = member->observer ? member->observer->timer : -1, .events = POLLIN},
    };

    g_array_append_vals(waits, own, G_N_ELEMENTS(own));
}

/* Returns whether the process has mapped new code. */
static bool take_news(struct member *member, struct mapping_event *news)
{
    bool has_news = tracer_take_news(member->discovery->tracer, news);

    if (has_news && news->held) {
        member->is_held = true;
        process_await_stop(member->process);
    }
    return has_news;
}

void member_tend(struct member *member)
{
    struct discovery *discovery = member->discovery;
    struct mapping_event news;
    bool has_news = take_news(member, &news);

    discovery_add_return_sites(discovery);
    if (has_news) {
        GArray *loads = tracer_take_runtime_loads(discovery->tracer);

        discovery_follow_thread(discovery, news.held);
        discovery_update(discovery, news.image, !news.held,
                         member->trouble ? NULL : &member->trouble);
        discovery_count_unseen(discovery, loads);
        tell_of_sightings(member);
        update_agent(member, NULL);
        /* A command is ready once its loader, if it has one, has mapped its libraries. */
        member->is_ready |= news.by_loader || !discovery_has(discovery, RUNTIME_LOADER);
    }
    tracer_take_stacks(discovery->tracer);
    observer_read(member->observer);
    spill_ended_threads(discovery->tracer);
}

void member_release(struct member *member)
{
    if (member->is_held)
        process_signal(member->process, SIGCONT);
    member->is_held = false;
}

void member_stop(struct member *member)
{
    member->is_counting = false;
    member->has_stopped = true;
    if (agent_of(member))
        agent_stop_records(agent_of(member));
    counting_stop(member->discovery->tracer);
    observer_follow_counting(member->observer);
    groups_begin_removal(member->discovery->tracer->groups);
}

void member_drain(struct member *member)
{
    struct mapping_event news;

    take_news(member, &news);
    if (!member->is_held)
        discovery_count_unseen(member->discovery,
                               tracer_take_runtime_loads(member->discovery->tracer));
    member_release(member);
    tracer_take_stacks(member->discovery->tracer);
    observer_finish(member->observer);
}

struct profile *member_profile(const struct member *member, GError **error)
{
    process_forget_rewritten(member->process);

    struct profile *profile =
        collect_profile(member->discovery, member->observer, member->stacks, error);

    if (!profile)
        return NULL;
    profile->rank = job_rank();
    profile_delay(profile, member->joined_ns);
    if (member->trouble)
        profile_add_finding(profile, "not_probed", "warning", 1, "Not probed: %s.",
                            member->trouble->message);
    return profile;
}
