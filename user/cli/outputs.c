#include "cli/outputs.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "cli/terminal.h"
#include "fail.h"
#include "report/files.h"
#include "report/format.h"
#include "target/caller.h"

int64_t job_rank(void)
{
    const char *text = g_getenv("OMPI_COMM_WORLD_RANK") ?: g_getenv("PMIX_RANK") ?: g_getenv("PMI_RANK") ?: g_getenv("SLURM_PROCID");
    gint64 rank;

    return text && g_ascii_string_to_signed(text, 10, 0, G_MAXINT64, &rank, NULL) ? rank
                                                                                  : NOT_MEASURED;
}

void outputs_add(GPtrArray *names, char *name, const struct argp_state *state)
{
    g_autoptr(GError) error = NULL;

    if (!output_has_known_ending(name, &error))
        argp_error(state, "%s", error->message);
    g_ptr_array_add(names, name);
}

static char *id_text(int64_t id)
{
    return id < 0 ? NULL : g_strdup_printf("%" PRId64, id);
}

static bool expand(const char *name, int64_t pid, const char *host, int64_t rank, GString *path,
                   GError **error)
{
    g_autofree char *pid_text = id_text(pid);
    g_autofree char *rank_text = id_text(rank);
    const char *const letters = "phr%", *const values[] = {pid_text, host, rank_text, "%"};

    for (const char *at = name; *at; at++) {
        const char *letter = at[0] == '%' && at[1] ? strchr(letters, at[1]) : NULL;

        if (!letter) {
            g_string_append_c(path, *at);
            continue;
        }

        /* A saved profile's host must not choose the folder. */
        g_autofree char *value = g_strdup(values[letter - letters]);

        if (!value)
            return FAIL(error, "can't name %s: nothing stands for %%%c here%s", name, *letter,
                        *letter == 'r' ? ", since no MPI or Slurm rank is set" : "");
        g_string_append(path, g_strdelimit(value, "/", '_'));
        at++;
    }
    return true;
}

static GPtrArray *prepare(const GPtrArray *names, int64_t pid, const char *host, int64_t rank,
                          GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool usable = true;

    caller_begin_file_access();
    for (guint i = 0; i < names->len && usable; i++) {
        g_autoptr(GString) path = g_string_new(NULL);

        usable =
            expand(names->pdata[i], pid, host, rank, path, error) && output_check(path->str, error);
        /* Named twice, a .perf file would count one run as two. */
        if (g_hash_table_add(seen, g_canonicalize_filename(path->str, NULL)))
            g_ptr_array_add(paths, g_strdup(path->str));
    }
    caller_end_file_access();
    if (!usable && caller_name())
        g_prefix_error(error, "as %s, who called sudo: ", caller_name());
    return usable ? g_steal_pointer(&paths) : NULL;
}

GPtrArray *outputs_prepare(const GPtrArray *names, int64_t pid, const char *host, GError **error)
{
    return prepare(names, pid, host, job_rank(), error);
}

bool outputs_convert(const GPtrArray *names, const struct profile *profile,
                     const struct view_options *view)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) paths = prepare(names, profile->pid, profile->host, profile->rank, &error);

    if (!paths) {
        say_error(error);
        return false;
    }
    for (guint i = 0; i < paths->len; i++)
        if (format_of(paths->pdata[i]) == &trace_format && !profile->timeline)
            say("%s gets no events: only a single run with --timeline keeps them",
                (const char *)paths->pdata[i]);
    return paths->len ? outputs_write(paths, profile) : print_summary(profile, view);
}

bool outputs_write(const GPtrArray *paths, const struct profile *profile)
{
    bool all_written = true;

    caller_begin_file_access();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;

        if (output_write(paths->pdata[i], profile, &error)) {
            say("wrote %s%s", (const char *)paths->pdata[i],
                profile->lost.total > 0 ? ", which is incomplete: events were lost" : "");
        } else {
            say_error(error);
            all_written = false;
        }
    }
    caller_end_file_access();
    return all_written;
}

void outputs_refresh(const GPtrArray *paths, const struct profile *profile)
{
    caller_begin_file_access();
    for (guint i = 0; i < paths->len; i++) {
        g_autoptr(GError) error = NULL;

        if (!output_folds(paths->pdata[i]) && !output_write(paths->pdata[i], profile, &error))
            say_error(error);
    }
    caller_end_file_access();
}

bool print_text(const GString *text)
{
    /* A reader that has left, as head does, is no failure. */
    if ((fputs(text->str, stdout) != EOF && fflush(stdout) == 0) || errno == EPIPE)
        return true;
    say("can't print the summary: %s", g_strerror(errno));
    return false;
}

bool print_summary(const struct profile *profile, const struct view_options *view)
{
    g_autoptr(GString) summary = g_string_new(NULL);

    text_render(profile, view, summary);
    return print_text(summary);
}
