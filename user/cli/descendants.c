#include "cli/descendants.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>

#include "cli/terminal.h"
#include "target/capabilities.h"

void descendants_follow(struct descendants *descendants, const GPtrArray *members, bool may_hold)
{
    descendants->scout = scout_new(runtime_markers(), may_hold, &descendants->trouble);
    if (!descendants->scout) {
        say("can't follow child processes: %s", descendants->trouble->message);
        return;
    }
    descendants->unprobed =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                              (GDestroyNotify)g_hash_table_unref);
    FOR_EACH_ROW(member, member, members) {
        descendants_note_member(descendants, member);
        /* A command that changes its user loses its parent-death signal. */
        if (may_hold && capability_is_held(CAP_KILL))
            tracer_rely_on_guard(member->discovery->tracer);
    }
    scout_begin(descendants->scout);
}

void descendants_clear(struct descendants *descendants)
{
    g_clear_pointer(&descendants->scout, scout_free);
    g_clear_pointer(&descendants->unprobed, g_hash_table_unref);
    g_clear_error(&descendants->trouble);
}

void descendants_note_member(const struct descendants *descendants, const struct member *member)
{
    if (descendants->scout)
        scout_mark(descendants->scout, member->process->pid,
                   discovery_has_work(member->discovery) ? MARK_WORKING : MARK_TRACED);
}

static bool is_the_file(const struct module *module, const struct file_identity *identity)
{
    struct stat file;

    return module && fstat(module->object->fd, &file) == 0 && (u64)file.st_size == identity->size;
}

/* 0 if the process has ended, or has moved on from the file. */
static enum file_verdict judge_file(struct process *process, const struct descendant_news *news,
                                    const struct wishes *wishes)
{
    const struct module *module = process_module_at(process, 0, news->address);

    if (is_the_file(module, &news->file))
        return discovery_would_find_work(process, module, wishes) ? FILE_NEEDS_PROBES
                                                                  : FILE_IS_DULL;
    /* Code that is no x86-64 ELF has no module. */
    return news->held && !process_has_ended(process) ? FILE_IS_DULL : FILE_NOT_JUDGED;
}

/* It may be too late to tell. */
static enum file_verdict judge(struct descendants *descendants, struct process *process,
                               const struct descendant_news *news, const struct wishes *wishes)
{
    process_scan(process, 0, descendants->trouble ? NULL : &descendants->trouble);
    if (news->reason != DESCENDANT_RUNS_FILE) {
        FOR_EACH_ROW(module, module, process->modules)
            if (discovery_would_find_work(process, module, wishes))
                return FILE_NEEDS_PROBES;
        return process->modules->len ? FILE_IS_DULL : FILE_NOT_JUDGED;
    }

    enum file_verdict verdict =
        scout_verdict(descendants->scout, &news->file) ?: judge_file(process, news, wishes);

    if (verdict)
        scout_judge(descendants->scout, &news->file, verdict);
    return verdict;
}

/* Another process may yet show that the file is dull. */
static void note_unprobed(struct descendants *descendants, const struct descendant_news *news)
{
    g_autoptr(GBytes) file = g_bytes_new(&news->file, sizeof(news->file));

    if (!g_hash_table_contains(descendants->unprobed, file))
        g_hash_table_insert(descendants->unprobed, g_bytes_ref(file), g_hash_table_new(NULL, NULL));
    g_hash_table_add(g_hash_table_lookup(descendants->unprobed, file), GUINT_TO_POINTER(news->pid));
}

static enum origin origin_of(const struct descendant_news *news)
{
    if (news->held)
        return news->reason == DESCENDANT_FORKED ? ORIGIN_FORKED : ORIGIN_HELD;
    return news->reason == DESCENDANT_EXISTS ? ORIGIN_EXISTING : ORIGIN_LATE;
}

static struct member *trace(struct descendants *descendants, struct process *process,
                            const struct descendant_news *news, const struct options *options)
{
    struct member *member = member_new(process, origin_of(news), options,
                                       descendants->trouble ? NULL : &descendants->trouble);

    /* Also if that failed, so that it is not stopped again. */
    scout_mark(descendants->scout, (pid_t)news->pid, MARK_TRACED);
    if (!member)
        return NULL;
    tracer_rely_on_guard(member->discovery->tracer);
    member_attach(member, &member->trouble);
    descendants_note_member(descendants, member);
    if (process_has_ended(member->process))
        note_unprobed(descendants, news);
    return member;
}

static void dismiss(const struct descendant_news *news)
{
    struct process *process = news->held ? process_open((pid_t)news->pid, NULL) : NULL;

    if (process)
        process_await_stop(process);
    /* Also if it could not be opened. A process that is stopped keeps its pid. */
    if (news->held)
        kill((pid_t)news->pid, SIGCONT);
    process_free(process);
}

struct member *descendants_admit(struct descendants *descendants,
                                 const struct descendant_news *news, const struct options *options)
{
    enum file_verdict verdict = scout_verdict(descendants->scout, &news->file);
    struct process *process = verdict == FILE_IS_DULL ? NULL : process_open((pid_t)news->pid, NULL);
    struct member *member = NULL;

    if (process && news->held)
        process_await_stop(process);
    if (process)
        verdict = judge(descendants, process, news, &options->wishes);
    if (process && verdict == FILE_NEEDS_PROBES)
        member = trace(descendants, g_steal_pointer(&process), news, options);
    process_free(process);
    if (member)
        return member;
    if (verdict != FILE_IS_DULL && news->reason != DESCENDANT_EXISTS)
        note_unprobed(descendants, news);
    dismiss(news);
    return NULL;
}

void descendants_dismiss_all(struct descendants *descendants)
{
    g_autoptr(GArray) all = scout_take_news(descendants->scout);

    for (guint i = 0; i < all->len; i++) {
        const struct descendant_news *news = &g_array_index(all, struct descendant_news, i);

        if (!news->held)
            note_unprobed(descendants, news);
        dismiss(news);
    }
}

/* Of the processes that ran a file that is not known to be dull. */
static int64_t count_unprobed(const struct descendants *descendants)
{
    g_autoptr(GHashTable) all = g_hash_table_new(NULL, NULL);
    GHashTableIter files, pids;
    void *file, *users, *pid;

    for (g_hash_table_iter_init(&files, descendants->unprobed);
         g_hash_table_iter_next(&files, &file, &users);)
        if (scout_verdict(descendants->scout, g_bytes_get_data(file, NULL)) != FILE_IS_DULL)
            for (g_hash_table_iter_init(&pids, users); g_hash_table_iter_next(&pids, &pid, NULL);)
                g_hash_table_add(all, pid);
    return g_hash_table_size(all) + scout_untold_forks(descendants->scout);
}

void descendants_add_findings(const struct descendants *descendants, struct profile *profile)
{
    const int64_t unprobed = descendants->scout ? count_unprobed(descendants) : 0;
    const int64_t lost = descendants->scout ? scout_losses(descendants->scout) : 0;

    if (descendants->trouble)
        profile_add_finding(profile, "not_probed", "warning", 1,
                            "Not all child processes were followed: %s.",
                            descendants->trouble->message);
    if (unprobed)
        profile_add_finding(
            profile, "not_probed", "warning", unprobed,
            "Child processes that were not stopped, and got no probes in time: %" PRId64
            ". Any calls that they made are not counted.",
            unprobed);
    if (lost)
        profile_add_finding(profile, "not_probed", "warning", lost,
                            "Child processes came faster than they could be followed. What some "
                            "did may not be counted.");
}
