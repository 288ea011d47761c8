#include "cli/family.h"

#include <unistd.h>

#include "cli/terminal.h"
#include "collect/collect.h"
#include "monotonic.h"
#include "probe/counting.h"
#include "probe/hold_guard.h"
#include "profile/one_run.h"
#include "report/units.h"

#define SLOW_DETACH_PROBES 20
#define PROGRESS_US 100000
#define PROGRESS_LINE_NS (2ULL * NS_PER_SECOND)
#define LONGEST_REMOVAL_NS (NS_PER_SECOND / 2)
#define REMOVAL_POLL_US 500

static void remove_tracer(void *tracer, void *unused G_GNUC_UNUSED)
{
    tracer_free(tracer);
}

static bool add_named(struct family *family, pid_t pid, enum origin origin, GError **error)
{
    struct process *process = process_open(pid, error);

    if (process && process->pid != pid)
        say("%d is a thread; taking its whole process, %d", pid, process->pid);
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

    *family = (struct family){options,
                              command,
                              g_ptr_array_new(),
                              g_ptr_array_new_with_free_func((GDestroyNotify)profile_free),
                              .is_paused = options->paused,
                              .remover = g_thread_pool_new(remove_tracer, NULL, -1, false, NULL)};

    bool added = !command || add_named(family, command->pid, ORIGIN_COMMAND, error);

    for (guint i = 0; added && i < options->pids->len; i++)
        added = add_named(family, g_array_index(options->pids, pid_t, i), ORIGIN_PID, error);
    if (added)
        return family;
    family_free(family);
    return NULL;
}

static void await_slow_probes(void)
{
    const unsigned all = links_slow_count();
    uint64_t next_line_ns = now_ns() + PROGRESS_LINE_NS;

    if (all > SLOW_DETACH_PROBES)
        say("removing %u probes, which this kernel does one by one", all);
    for (unsigned left; all > SLOW_DETACH_PROBES && (left = links_slow_count());
         g_usleep(PROGRESS_US)) {
        g_autofree char *text = g_strdup_printf("%u of %u probes removed", all - left, all);

        if (status_line_is_possible()) {
            status_line_show(text);
        } else if (now_ns() >= next_line_ns) {
            say("%s", text);
            next_line_ns += PROGRESS_LINE_NS;
        }
    }
    status_line_hide();
}

/* Not for long, since a breakpoint may be another tool's. */
static void await_clean_code(const struct family *family)
{
    const uint64_t deadline_ns = now_ns() + LONGEST_REMOVAL_NS;

    FOR_EACH_ROW(member, member, family->members)
        while (!links_slow_count() && now_ns() < deadline_ns &&
               discovery_sees_breakpoints(member->discovery))
            g_usleep(REMOVAL_POLL_US);
}

void family_free(struct family *family)
{
    descendants_clear(&family->descendants);
    FOR_EACH_ROW(member, member, family->members)
        groups_begin_removal(member->discovery->tracer->groups);
    await_clean_code(family);
    await_slow_probes();
    FOR_EACH_ROW(member, member, family->members)
        g_thread_pool_push(family->remover, member_free_all_but_tracer(member), NULL);
    g_thread_pool_free(family->remover, false, true);
    g_ptr_array_unref(family->members);
    g_ptr_array_unref(family->ended);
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
    return family->ended->len;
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

static bool is_named(const struct member *member)
{
    return member->origin <= ORIGIN_COMMAND;
}

static bool is_member(const struct family *family, pid_t pid)
{
    FOR_EACH_ROW(member, member, family->members)
        if (member->process->pid == pid && !process_has_ended(member->process))
            return true;
    return false;
}

static void admit(struct family *family, const struct descendant_news *news)
{
    const pid_t pid = (pid_t)news->pid, group = news->held ? getpgid(pid) : -1;
    const pid_t anchor =
        group > 0 && group != getpgrp() && getsid(pid) == getsid(0) ? anchor_drop(group) : 0;
    struct member *member = descendants_admit(&family->descendants, news, family->options);

    if (member) {
        g_ptr_array_add(family->members, member);
        if (family->start_ns)
            start_member(family, member);
        member_release(member);
    }
    anchor_lift(anchor);
}

static void admit_descendants(struct family *family)
{
    g_autoptr(GArray) all = scout_take_news(family->descendants.scout);

    for (guint i = 0; i < all->len; i++) {
        const struct descendant_news *news = &g_array_index(all, struct descendant_news, i);

        if (!is_member(family, (pid_t)news->pid))
            admit(family, news);
    }
}

bool family_begin(struct family *family, GError **error)
{
    if (family->command) {
        descendants_follow(&family->descendants, family->members, true);
        return child_release(family->command, error);
    }
    FOR_EACH_ROW(member, member, family->members)
        if (!member_attach(member, error))
            return false;
    if (family->options->children)
        descendants_follow(&family->descendants, family->members, false);
    /* A function that the user named may be in a child that is yet to come. */
    if (family->descendants.scout)
        admit_descendants(family);
    else if (!discovery_check_wishes(family_head(family)->discovery, error))
        return false;
    begin_counting(family);
    return true;
}

void family_add_waits(const struct family *family, GArray *waits)
{
    const struct scout *scout = family->descendants.scout;

    if (scout)
        g_array_append_vals(waits, &(struct pollfd){scout_news_fd(scout), POLLIN, 0}, 1);
    FOR_EACH_ROW(member, member, family->members)
        if (!member->has_stopped)
            member_add_waits(member, waits);
}

/* A process that only started others, or never called what it loaded, would only blur the rest. */
static bool has_something_to_show(const struct profile *profile)
{
    static const char *const gaps[] = {"not_probed", "loaded_late", "probe_gap", NULL};

    FOR_EACH_ROW(finding, finding, profile->findings)
        if (g_strv_contains(gaps, finding->rule))
            return true;
    return profile->functions->len || profile->threads->len;
}

/* Keeps only its profile. */
static void retire(struct family *family, struct member *member)
{
    GError **trouble = &family->descendants.trouble;
    g_autoptr(Profile) profile = member_profile(member, *trouble ? NULL : trouble);

    if (profile && has_something_to_show(profile))
        g_ptr_array_add(family->ended, g_steal_pointer(&profile));
    g_ptr_array_remove(family->members, member);
    g_thread_pool_push(family->remover, member_free_all_but_tracer(member), NULL);
}

static void tend(struct family *family, struct member *member)
{
    if (process_has_ended(member->process)) {
        member_stop(member);
        member_drain(member);
        if (!is_named(member))
            retire(family, member);
        return;
    }

    const guint sightings = member->discovery->sightings->len;

    member_tend(member);
    if (member->discovery->sightings->len > sightings)
        descendants_note_member(&family->descendants, member);
    if (!family->start_ns && member->is_ready)
        begin_counting(family);
    member_release(member);
}

bool family_tend(struct family *family)
{
    g_autoptr(GPtrArray) members = g_ptr_array_copy(family->members, NULL, NULL);
    bool goes_on = false;

    FOR_EACH_ROW(member, member, members)
        if (!member->has_stopped)
            tend(family, member);
    FOR_EACH_ROW(member, member, family->members)
        goes_on |= is_named(member) && !member->has_stopped;
    if (goes_on && family->descendants.scout)
        admit_descendants(family);
    return goes_on;
}

void family_yield_files(struct family *family)
{
    FOR_EACH_ROW(member, member, family->members)
        discovery_yield_files(member->discovery);
}

void family_set_paused(struct family *family, bool paused)
{
    FOR_EACH_ROW(member, member, family->members)
        if (member->is_counting)
            member_set_paused(member, paused);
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
    family->duration_ns = run_clock(family);
}

void family_stop(struct family *family)
{
    g_autoptr(GPtrArray) running = g_ptr_array_new();
    struct scout *scout = family->descendants.scout;

    FOR_EACH_ROW(member, member, family->members) {
        if (!member->has_stopped) {
            member_stop(member);
            g_ptr_array_add(running, member);
        }
    }
    family->duration_ns = family->start_ns ? run_clock(family) : 0;
    if (scout)
        scout_stop_holding(scout);
    if (running->len || (scout && scout_has_seen_descendants(scout)))
        counting_settle();
    FOR_EACH_ROW(member, member, running)
        member_drain(member);
    if (scout)
        descendants_dismiss_all(&family->descendants);
}

struct thread_totals family_progress(const struct family *family)
{
    struct thread_totals sum = {0};

    FOR_EACH_ROW(member, member, family->members) {
        struct thread_totals own = collect_progress(member->discovery->tracer, member->observer);

        sum.calls += own.calls;
        sum.launches += own.launches;
        sum.steals += own.steals;
    }
    FOR_EACH_ROW(profile, profile, family->ended) {
        sum.calls += SUM_OF_MEASURED(profile->functions, function_row, calls);
        sum.launches += SUM_OF_MEASURED(profile->kernels, kernel_row, launches);
        sum.steals += SUM_OF_MEASURED(profile->schedulers, scheduler_row, steals);
    }
    return sum;
}

/* Takes the parts. The run is named after its first process, and lasts as long as its own clock. */
static struct profile *combine(const struct family *family, GPtrArray *parts)
{
    const struct process *head = family_head(family)->process;
    struct profile *profile = profile_of_run(parts);

    g_free(profile->program);
    profile->program = g_utf8_make_valid(head->name, -1);
    profile->pid = head->pid;
    profile->duration_ns = MAX(profile->duration_ns, family->duration_ns);
    return profile;
}

struct profile *family_profile(const struct family *family, GError **error)
{
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_autoptr(Profile) idle_head = NULL;

    FOR_EACH_ROW(member, member, family->members) {
        g_autoptr(Profile) part = member_profile(member, error);

        if (!part)
            return NULL;
        if (has_something_to_show(part))
            g_ptr_array_add(parts, g_steal_pointer(&part));
        else if (member == family_head(family))
            idle_head = g_steal_pointer(&part);
    }
    FOR_EACH_ROW(profile, part, family->ended)
        g_ptr_array_add(parts, profile_copy(part));
    if (!parts->len)
        g_ptr_array_add(parts, g_steal_pointer(&idle_head));

    struct profile *profile =
        parts->len == 1 && !idle_head ? g_ptr_array_steal_index(parts, 0) : combine(family, parts);

    descendants_add_findings(&family->descendants, profile);
    return profile;
}
