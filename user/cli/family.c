#include "cli/family.h"

#include "cli/terminal.h"
#include "collect/collect.h"
#include "monotonic.h"
#include "probe/counting.h"
#include "profile/one_run.h"
#include "report/units.h"

#define SLOW_DETACH_PROBES 20

static void remove_tracer(void *tracer, void *unused G_GNUC_UNUSED)
{
    tracer_free(tracer);
}

static bool add_named(struct family *family, pid_t pid, enum origin origin, GError **error)
{
    struct process *process = process_open(pid, error);

    /* Named twice, it would count twice. */
    FOR_EACH_ROW(member, member, family->members) {
        if (process && member->process->pid == process->pid) {
            process_free(process);
            return true;
        }
    }

    struct member *member = process ? member_new(process, origin, family->options, error) : NULL;

    if (member)
        g_ptr_array_add(family->members, member);
    return member;
}

struct family *family_new(const struct options *options, struct child *command, GError **error)
{
    struct family *family = g_new(struct family, 1);

    *family = (struct family){options, command, g_ptr_array_new(), .is_paused = options->paused,
                              .remover = g_thread_pool_new(remove_tracer, NULL, -1, false, NULL)};

    bool added = !command || add_named(family, command->pid, ORIGIN_COMMAND, error);

    for (guint i = 0; added && i < options->pids->len; i++)
        added = add_named(family, g_array_index(options->pids, pid_t, i), ORIGIN_PID, error);
    if (added)
        return family;
    family_free(family);
    return NULL;
}

void family_free(struct family *family)
{
    guint slow_probes = 0;

    FOR_EACH_ROW(member, member, family->members)
        slow_probes += groups_slow_probes(member->discovery->tracer->groups);
    if (slow_probes > SLOW_DETACH_PROBES)
        say("removing %u probes, which this kernel does one by one", slow_probes);
    FOR_EACH_ROW(member, member, family->members)
        g_thread_pool_push(family->remover, member_free_all_but_tracer(member), NULL);
    g_thread_pool_free(family->remover, false, true);
    g_ptr_array_unref(family->members);
    g_free(family);
}

const struct member *family_head(const struct family *family)
{
    return family->members->pdata[0];
}

bool family_has_work(const struct family *family)
{
    FOR_EACH_ROW(member, member, family->members)
        if (discovery_has_work(member->discovery))
            return true;
    return false;
}

/* Without the pauses. */
static int64_t run_clock(const struct family *family)
{
    uint64_t now = family->is_paused ? family->paused_since_ns : now_ns();

    return (int64_t)(now - family->start_ns - family->paused_ns);
}

static void start_member(struct family *family, struct member *member)
{
    member_start(member, family->is_paused);
    if (family->start_ns)
        member->joined_ns = run_clock(family);
    else
        family->start_ns = family->paused_since_ns = member->discovery->tracer->times.start_ns;
}

static void begin_counting(struct family *family)
{
    const struct options *options = family->options;
    const struct process *process = family_head(family)->process;
    g_autofree char *duration = format_time(options->duration_ns);
    g_autofree char *others = g_strdup_printf(" and %u more", family->members->len - 1);

    if (!family_has_work(family) && !options->wishes.functions->len)
        say("the process has not loaded HIP, OpenCL or a task scheduler yet; watching until it "
            "does");
    FOR_EACH_ROW(member, member, family->members)
        start_member(family, member);
    say("profiling %s (pid %d)%s%s%s%s; Ctrl-C ends it", process->name, process->pid,
        family->members->len > 1 ? others : "", options->duration_ns ? " for " : "",
        options->duration_ns ? duration : "", family->is_paused ? ", paused until SIGUSR2" : "");
}

bool family_begin(struct family *family, GError **error)
{
    if (family->command)
        return child_release(family->command, error);
    FOR_EACH_ROW(member, member, family->members)
        if (!member_attach(member, error))
            return false;
    if (!discovery_check_wishes(family_head(family)->discovery, error))
        return false;
    begin_counting(family);
    return true;
}

void family_add_waits(const struct family *family, GArray *waits)
{
    FOR_EACH_ROW(member, member, family->members)
        if (!member->has_stopped)
            member_add_waits(member, waits);
}

bool family_tend(struct family *family)
{
    bool lives = false;

    FOR_EACH_ROW(member, member, family->members) {
        if (member->has_stopped)
            continue;
        if (process_has_ended(member->process)) {
            member_stop(member);
            member_drain(member);
            continue;
        }
        member_tend(member);
        if (!family->start_ns && member->is_ready)
            begin_counting(family);
        member_release(member);
        lives = true;
    }
    return lives;
}

void family_set_paused(struct family *family, bool paused)
{
    FOR_EACH_ROW(member, member, family->members)
        if (member->is_counting)
            (paused ? counting_pause : counting_resume)(member->discovery->tracer);
    if (family->start_ns && paused && !family->is_paused)
        family->paused_since_ns = now_ns();
    if (family->start_ns && !paused && family->is_paused)
        family->paused_ns += now_ns() - family->paused_since_ns;
    family->is_paused = paused;
}

void family_take_reading(struct family *family)
{
    FOR_EACH_ROW(member, member, family->members)
        if (member->is_counting)
            counting_take_reading(member->discovery->tracer);
}

void family_stop(struct family *family)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();

    FOR_EACH_ROW(member, member, family->members) {
        if (!member->has_stopped) {
            member_stop(member);
            g_ptr_array_add(running, member);
        }
    }
    if (running->len)
        counting_settle();
    FOR_EACH_ROW(member, member, running)
        member_drain(member);
}

struct thread_totals family_progress(const struct family *family)
{
    struct thread_totals sum = {0};

    FOR_EACH_ROW(member, member, family->members) {
        struct thread_totals own = collect_progress(member->discovery->tracer);

        sum.calls += own.calls;
        sum.launches += own.launches;
        sum.steals += own.steals;
    }
    return sum;
}

struct profile *family_profile(const struct family *family, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);

    if (family->members->len == 1)
        return member_profile(family_head(family), error);
    FOR_EACH_ROW(member, member, family->members) {
        struct profile *part = member_profile(member, error);

        if (!part)
            return NULL;
        g_ptr_array_add(parts, part);
    }
    return profile_of_run(parts);
}
