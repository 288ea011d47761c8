#include "agent/inject.h"

#include <errno.h>

#include "agent/filters.h"
#include "agent/safe_point.h"
#include "fail.h"
#include "monotonic.h"
#include "target/proc_files.h"

#define SEARCH_NS (2ULL * NS_PER_SECOND)
#define SEARCH_PAUSE_US 500
#define GATE_SLACK 16 /* the probed instruction may have pushed a register */

struct injection {
    const struct process *process;
    struct cave cave;
    struct safety *safety;
    const struct gate *gate; /* may be null */
    GPtrArray *filters;
    GHashTable *rehearsed;
    bool was_visited, is_done;
    GError *error;
};

struct survey {
    GArray *tids;
    bool has_filters;
};

static bool survey_threads(const struct process *process, struct survey *survey, GError **error)
{
    long first_filters = -1;

    for (guint i = 0; i < survey->tids->len; i++) {
        g_autofree char *status =
            thread_file(process, g_array_index(survey->tids, pid_t, i), "status");
        const long filters =
            last_number_of(status, "Seccomp") + last_number_of(status, "Seccomp_filters");

        if (!status || strstr(status, "\nState:\tZ"))
            continue;
        if (last_number_of(status, "TracerPid"))
            return FAIL(error, "a debugger or tracer is attached to it (pid %ld)",
                        last_number_of(status, "TracerPid"));
        if (first_filters >= 0 && filters != first_filters)
            return FAIL(error, "its threads have different seccomp filters");
        first_filters = filters;
    }
    survey->has_filters = first_filters > 0;
    return true;
}

bool could_inject(const struct process *process, uint32_t image, GError **error)
{
    g_autoptr(GArray) tids = list_threads(process);
    struct system_modules modules;

    return find_system_modules(process, image, &modules, error) &&
           survey_threads(process, &(struct survey){tids, false}, error);
}

static void read_filters(const struct stop *stop, void *context)
{
    struct injection *injection = context;

    injection->filters = filters_read(stop->tid, &injection->error);
}

static void copy_stack(const struct stop *stop, void *context)
{
    struct injection *injection = context;

    injection->was_visited = true;
    safety_copy_stack(injection->safety, stop);
}

static void divert(const struct stop *stop, void *context)
{
    struct injection *injection = context;
    const struct gate *gate = injection->gate;

    if (gate && (!stop->is_job_stopped || gate->sp - stop->registers.rsp > GATE_SLACK)) {
        (void)FAIL(&injection->error, "it could not be held at its first call");
        return;
    }
    if (!gate && stop->is_job_stopped) {
        (void)FAIL(&injection->error, "it is stopped");
        return;
    }
    if (!gate)
        safety_copy_stack(injection->safety, stop);
    injection->is_done = (gate || is_safe_point(injection->safety)) &&
                         cave_fill(injection->process, &injection->cave, &injection->error) &&
                         send_to_stub(stop, injection->cave.address, gate);
}

static void visit(struct injection *injection, pid_t tid, stop_visitor *visitor)
{
    const int failure = injection->error ? 0 : visit_thread(tid, visitor, injection);

    /* A thread that is ending refuses too. */
    if (failure && failure != ESRCH && thread_is_alive(injection->process, tid))
        (void)FAIL(&injection->error, "it can't be traced: %s. `bpfprof doctor` may tell why",
                   g_strerror(failure));
}

/* Returns whether there is nothing more to try. */
static bool try_thread(struct injection *injection, pid_t tid, bool has_filters)
{
    if (has_filters && !injection->filters) {
        visit(injection, tid, read_filters);
        if (!injection->filters || !filters_allow_agent(injection->filters, &injection->error))
            return injection->error;
    }
    /* A rehearsal, judged while the thread runs on, reads the files that a real stop will need. */
    if (!injection->gate && g_hash_table_add(injection->rehearsed, GINT_TO_POINTER(tid))) {
        injection->was_visited = false;
        visit(injection, tid, copy_stack);
        if (!injection->was_visited || !is_safe_point(injection->safety))
            return injection->error;
    }
    visit(injection, tid, divert);
    return injection->error || injection->is_done;
}

enum activity {
    WAITS,
    RUNS,
    MUST_BE_LEFT,
};

static enum activity activity_of(const struct process *process, pid_t tid)
{
    g_autofree char *text = thread_file(process, tid, "syscall");
    uint64_t arguments[REGISTER_SLOTS];
    char *next = text;

    if (!text || g_str_has_prefix(text, "running"))
        return text ? RUNS : MUST_BE_LEFT;

    const long call = strtol(text, &next, 10);

    for (size_t i = 0; i < G_N_ELEMENTS(arguments); i++)
        arguments[i] = strtoull(next, &next, 16);
    if (call < 0)
        return RUNS;
    return can_be_interrupted(call, arguments) ? WAITS : MUST_BE_LEFT;
}

/* A thread that waits loses nothing by a stop, so those come first. */
static void search(struct injection *injection, bool has_filters)
{
    const uint64_t deadline_ns = now_ns() + SEARCH_NS;

    while (now_ns() < deadline_ns && !process_has_ended(injection->process)) {
        g_autoptr(GArray) tids = list_threads(injection->process);

        for (enum activity wanted = WAITS; wanted <= RUNS; wanted++) {
            for (guint i = 0; i < tids->len && now_ns() < deadline_ns; i++) {
                const pid_t tid = g_array_index(tids, pid_t, i);

                if (activity_of(injection->process, tid) == wanted &&
                    try_thread(injection, tid, has_filters))
                    return;
            }
        }
        g_usleep(SEARCH_PAUSE_US);
    }
}

bool inject(const struct process *process, uint32_t image, const struct gate *gate, GError **error)
{
    g_autoptr(GArray) tids = list_threads(process);
    g_autoptr(GHashTable) rehearsed = g_hash_table_new(NULL, NULL);
    struct injection injection = {process, .gate = gate, .rehearsed = rehearsed};
    struct survey survey = {tids, false};
    struct system_modules modules;

    if (!find_system_modules(process, image, &modules, error) ||
        !survey_threads(process, &survey, error) ||
        !cave_find(process, &modules, &injection.cave, error))
        return false;
    injection.safety = safety_new(process, image, &modules);
    if (gate)
        try_thread(&injection, (pid_t)gate->tid, survey.has_filters);
    else
        search(&injection, survey.has_filters);
    safety_free(injection.safety);
    g_bytes_unref(injection.cave.stub);
    g_clear_pointer(&injection.filters, g_ptr_array_unref);
    if (injection.error)
        g_propagate_error(error, injection.error);
    else if (!injection.is_done)
        (void)FAIL(error, "none of its threads came to a safe point, outside the allocator, the "
                          "dynamic loader and signal handlers");
    return injection.is_done;
}
