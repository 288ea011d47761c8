#include "agent/agent.h"

#include <signal.h>

#include "agent/inject.h"
#include "agent/orders.h"
#include "agent/rows.h"
#include "each.h"
#include "fail.h"
#include "monotonic.h"
#include "probe/skeleton.h"

#define SERIALS_IN_STAY 0x100000
#define LAUNCHES_SETTLE_US 2000

static const char *const reasons[ANSWERS] = {
    [ANSWER_NOT_ASKED] = "the agent's answer made no sense",
    [ANSWER_AWAITED] = "the agent did not answer",
    [ANSWER_NO_LIBRARY] = "the agent could not open its library",
    [ANSWER_NO_PLATFORM] = "its loader found no platform",
    [ANSWER_TABLE_LOCKED] = "a vendor's table of functions can't be changed",
    [ANSWER_SLOT_IN_USE] = "another tracer is taking HIP's records, and HIP has room for only one",
    [ANSWER_DISPLACED] = "another tracer took its place",
};

static void free_stay(void *data)
{
    struct stay *stay = data;

    session_free(stay->session);
    hip_join_free(stay->hip);
    g_free(stay);
}

struct agent *agent_new(struct discovery *discovery, struct history *history)
{
    const struct agent agent = {discovery, history, g_ptr_array_new_with_free_func(free_stay),
                                .refusals = g_ptr_array_new_with_free_func(g_free)};

    discovery->awaits_agent = true;
    discovery->tracer->bpf->bss->agent.has_opencl = true;
    return g_memdup2(&agent, sizeof(agent));
}

void agent_free(struct agent *agent)
{
    if (!agent)
        return;
    g_ptr_array_unref(agent->stays);
    g_ptr_array_unref(agent->refusals);
    g_free(agent);
}

/* Null if it has none in this image. */
static struct stay *present_stay(const struct agent *agent)
{
    struct stay *last = agent->stays->len ? agent->stays->pdata[agent->stays->len - 1] : NULL;

    return last && last->session->image == agent->image ? last : NULL;
}

void agent_follow_counting(const struct agent *agent)
{
    const struct bpfprof_bpf__bss *probes = agent->discovery->tracer->bpf->bss;
    const struct stay *stay = present_stay(agent);

    if (!stay)
        return;

    volatile struct agent_memory *memory = stay->session->memory;

    memory->pause_state = probes->pause_state;
    memory->counting = probes->counting;
    /* The record of a launch whose start the probes missed would be taken for the next one's. */
    if (stay->hip && probes->counting && !memory->hip.wants_records)
        g_usleep(LAUNCHES_SETTLE_US);
    memory->hip.wants_records = stay->hip && probes->counting;
}

void agent_stop_records(const struct agent *agent)
{
    const struct stay *stay = present_stay(agent);

    if (stay && stay->hip && !stay->hip->stopped_ns)
        stay->session->memory->hip.stopped_ns = stay->hip->stopped_ns = now_ns();
}

static bool fail_to_enter(const struct agent *agent, const GError *trouble, GError **error)
{
    const struct process *process = agent->discovery->process;

    return FAIL(
        error,
        "can't load the agent into %s (pid %d): %s. Without --agent, nothing has to be loaded",
        process->name, process->pid, trouble->message);
}

bool agent_could_enter(const struct agent *agent, GError **error)
{
    g_autoptr(GError) trouble = NULL;

    return could_inject(agent->discovery->process, agent->image, &trouble) ||
           fail_to_enter(agent, trouble, error);
}

static bool kernel_keeps_time_by_ticks(void)
{
    g_autofree char *source = NULL;

    g_file_get_contents("/sys/devices/system/clocksource/clocksource0/current_clocksource", &source,
                        NULL, NULL);
    return g_strcmp0(source, "tsc\n") == 0;
}

static struct stay *begin_stay(struct agent *agent, GError **error)
{
    const struct bpfprof_bpf *bpf = agent->discovery->tracer->bpf;
    struct session *session = session_accept(agent->discovery->process, agent->image, error);

    if (!session)
        return NULL;

    volatile struct agent_memory *memory = session->memory;
    const struct stay stay = {
        session,
        {memory->events, &memory->events_logged, .size = bpf->rodata->event_log_size},
        .hip = NULL};

    memory->image = agent->image;
    memory->log_size = stay.log.size;
    memory->first_serial = FIRST_AGENT_SERIAL + agent->stays->len * SERIALS_IN_STAY;
    memory->from_start = bpf->rodata->from_start || agent->image;
    memory->keeps_timeline = bpf->rodata->keeps_timeline;
    memory->ticks_keep_time = kernel_keeps_time_by_ticks();
    FOR_EACH_ROW(stay, earlier, agent->stays)
        memory->gpu.opencl_contexts = earlier->session->memory->gpu.opencl_contexts;
    bpf->bss->agent.code_start = session->code_start;
    bpf->bss->agent.code_size = session->code_size;
    g_ptr_array_add(agent->stays, g_memdup2(&stay, sizeof(stay)));
    return present_stay(agent);
}

struct request {
    enum gpu_api api;
    const struct gate *gate; /* null for a process that is running */
    struct opencl_orders opencl;
    struct hip_orders hip;
    enum hip_records records;
};

static void place_orders(const struct stay *stay, const struct request *request)
{
    struct agent_memory *memory = (struct agent_memory *)stay->session->memory;

    if (request->api == API_HIP)
        memory->hip = request->hip;
    else
        memory->opencl = request->opencl;
    memory->opencl.calls_may_be_under_way = !request->gate;
    memory->holds_caller = request->gate;
    __atomic_store_n(&memory->answers[request->api], ANSWER_AWAITED, __ATOMIC_RELEASE);
}

/* Returns null if the process could not be entered. */
static struct stay *enter(struct agent *agent, const struct request *request, bool *is_held,
                          GError **error)
{
    const struct process *process = agent->discovery->process;
    struct stay *stay = present_stay(agent);

    if (stay)
        place_orders(stay, request);
    if (!inject(process, agent->image, request->gate, error))
        return NULL;
    if (request->gate) {
        process_signal(process, SIGCONT);
        *is_held = false;
    }
    if (!stay && (stay = begin_stay(agent, error))) {
        place_orders(stay, request);
        agent_follow_counting(agent);
        session_open(stay->session);
    }
    return stay;
}

static void accept_answer(struct agent *agent, struct stay *stay, const struct request *request)
{
    struct discovery *discovery = agent->discovery;

    stay->has_opencl |= request->api == API_OPENCL;
    if (request->api == API_HIP && !stay->hip) {
        stay->hip = hip_join_new(request->records, discovery->process, agent->history);
        discovery->tracer->bpf->bss->agent.has_hip = true;
        agent_follow_counting(agent);
    }
}

static void refuse(struct agent *agent, enum gpu_api api, const char *reason, bool is_late)
{
    struct discovery *discovery = agent->discovery;
    const struct stay *stay = present_stay(agent);

    g_ptr_array_add(agent->refusals, g_strdup_printf("--agent was not used for %s, because %s",
                                                     runtime_of_api(api)->title, reason));
    if (stay && stay->session->memory->answers[api] == ANSWER_AWAITED)
        stay->session->memory->answers[api] = ANSWER_NOT_ASKED;
    if (api != API_OPENCL)
        return;
    /* Probes would count again what it has wrapped for an earlier loader. */
    if (stay && stay->has_opencl) {
        agent->has_missed_calls = true;
        return;
    }
    FOR_EACH_ROW(stay, earlier, agent->stays)
        discovery->tracer->bpf->bss->gpu.opencl_contexts =
            earlier->session->memory->gpu.opencl_contexts;
    discovery->tracer->bpf->bss->agent.has_opencl = false;
    discovery_do_without_agent(discovery, is_late);
}

/* Fails if the process could not be entered. */
static bool hand_over(struct agent *agent, enum gpu_api api, const struct gate *gate, bool *is_held,
                      GError **error)
{
    const struct discovery *discovery = agent->discovery;
    struct bpfprof_bpf__bss *probes = discovery->tracer->bpf->bss;
    g_autofree struct request *request = g_new0(struct request, 1);
    g_autoptr(GError) trouble = NULL;
    const bool may_hold = probes->may_hold;

    request->api = api;
    request->gate = gate;
    agent->is_wanted[api] = false;
    if (api == API_HIP ? !order_hip(discovery->process, agent->image, &request->hip,
                                    &request->records, &trouble)
                       : !order_opencl(discovery, agent->image, &request->opencl, &trouble)) {
        refuse(agent, api, trouble->message, probes->counting && !*is_held);
        return true;
    }
    /* Nobody would end a hold at the agent's own loading. */
    probes->may_hold = false;

    struct stay *stay = enter(agent, request, is_held, &trouble);
    const enum agent_answer answer =
        stay ? session_await_answer(stay->session, discovery->process, api) : ANSWER_NOT_ASKED;

    if (answer == ANSWER_TAKEN) {
        accept_answer(agent, stay, request);
    } else if (!process_has_ended(discovery->process)) {
        refuse(agent, api, stay ? reasons[answer] : trouble->message,
               probes->counting && !*is_held && !(stay && gate));
    }
    probes->may_hold = may_hold;
    if (present_stay(agent))
        present_stay(agent)->session->memory->holds_caller = false;
    return stay || fail_to_enter(agent, trouble, error);
}

static void look_for_runtimes(struct agent *agent)
{
    const struct discovery *discovery = agent->discovery;
    struct bpfprof_bpf__bss *probes = discovery->tracer->bpf->bss;

    if (agent->image != probes->image) {
        agent->image = probes->image;
        memset(agent->is_wanted, 0, sizeof(agent->is_wanted));
        probes->agent = (struct agent_controls){.has_opencl = discovery->awaits_agent};
    }
    while (agent->modules_seen < discovery->process->modules->len) {
        const struct module *module = discovery->process->modules->pdata[agent->modules_seen++];
        const struct stay *stay = present_stay(agent);

        if (module->image != agent->image)
            continue;
        agent->is_wanted[API_HIP] |= module_has(module, &hip_runtime) && !(stay && stay->hip);
        /* A vendor that exports the API comes with the loader's first call. */
        agent->is_wanted[API_OPENCL] |= discovery->awaits_agent &&
                                        module_has(module, &opencl_runtime) &&
                                        (!stay || !stay->has_opencl || is_opencl_loader(module));
    }
}

/* Until the process ends, such a gate would let every call pass unseen. */
static bool may_miss_gate(const struct agent *agent, enum gpu_api api)
{
    const struct process *process = agent->discovery->process;
    bool has_loader = false;

    FOR_EACH_ROW(module, module, process->modules)
        has_loader |= module->image == agent->image && is_opencl_loader(module);
    return api == API_OPENCL &&
           (!has_loader || (!present_stay(agent) && opencl_has_started(process, agent->image)));
}

static bool update_api(struct agent *agent, enum gpu_api api, bool *is_held, GError **error)
{
    struct bpfprof_bpf__bss *probes = agent->discovery->tracer->bpf->bss;
    volatile struct gate *gate = &probes->agent.gates[api];

    if (gate->state == GATE_HOLDING) {
        const struct gate held = *gate;
        const bool entered = hand_over(agent, api, &held, is_held, error);

        agent->has_missed_calls |=
            api == API_OPENCL && gate->was_passed && probes->agent.has_opencl;
        *gate = (struct gate){.state = GATE_OPEN};
        return entered;
    }
    if (!agent->is_wanted[api] || gate->state == GATE_ARMED)
        return true;
    if (probes->may_hold && *is_held && !may_miss_gate(agent, api)) {
        gate->state = GATE_ARMED;
        return true;
    }
    /* Starting OpenCL is the program's to do: it loads drivers, and starts their threads. */
    if (api == API_OPENCL && !opencl_has_started(agent->discovery->process, agent->image)) {
        agent->is_wanted[api] = false;
        refuse(agent, api,
               "it had not begun to use OpenCL through a loader. Attach when it has, or start it "
               "with `bpfprof --agent -- CMD`",
               probes->counting && !*is_held);
        return true;
    }
    return hand_over(agent, api, NULL, is_held, error);
}

bool agent_update(struct agent *agent, bool *is_held, GError **error)
{
    bool entered = true;

    look_for_runtimes(agent);
    for (enum gpu_api api = API_OPENCL; api <= API_HIP; api++)
        entered = update_api(agent, api, is_held, entered ? error : NULL) && entered;
    return entered;
}

void agent_finish(const struct agent *agent)
{
    const struct stay *stay = present_stay(agent);

    if (!stay)
        return;
    /* A wait does no harm on the first device, but could start the runtime on one not in use. */
    if (stay->hip && (stay->hip->waiting || stay->hip->last_graph))
        stay->session->memory->hip.devices_to_flush = stay->hip->devices_in_use ?: 1;
    session_finish(stay->session, agent->discovery->process);
}
