/* bpfprof doctor */
#include <stdlib.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/outputs.h"
#include "cli/readiness.h"
#include "probe/own_code.h"
#include "probe/skeleton.h"
#include "probe/tracer.h"
#include "report/format.h"
#include "report/units.h"

struct diagnosis {
    GString *text;
    bool failed;
};

static void add(struct diagnosis *diagnosis, enum grade grade, const char *subject,
                const char *sentence)
{
    static const char *const words[] = {"ok", "limited", "FAILED"};
    g_autofree char *prefix = g_strdup_printf("%-8s%-12s", words[grade], subject);
    g_autofree char *safe = printable(sentence);

    text_append_wrapped(diagnosis->text, prefix, safe);
    diagnosis->failed |= grade == GRADE_FAILED;
}

static void try_attaching(struct diagnosis *diagnosis, const struct tracer *tracer)
{
    struct trial trial = {tracer->bpf->progs.do_nothing, one_ended(tracer->link_type)};
    uint64_t trap_ns[2];

    if (!measure_traps(trial, groups_spare_links(tracer->groups), trap_ns)) {
        add(diagnosis, GRADE_FAILED, "probes",
            "the programs load, but the kernel refused a uprobe. It needs CONFIG_UPROBE_EVENTS, "
            "and "
            "a seccomp filter must allow bpf and perf_event_open");
        return;
    }

    g_autofree char *emulated = format_time((int64_t)trap_ns[0]);
    g_autofree char *stepped = format_time((int64_t)trap_ns[1]);
    g_autofree char *cost = g_strdup_printf(
        "they load and attach. A trap costs %s, or %s if it is single-stepped", emulated, stepped);

    add(diagnosis, GRADE_OK, "probes", cost);
    if (tracer->link_type == LINK_PERF_EVENT)
        add(diagnosis, GRADE_LIMITED, "links",
            "one for each probe, so many probes are slow to remove. Linux 6.10 has multi links");
    else
        add(diagnosis, GRADE_OK, "links", tracer->link_type == LINK_MULTI ? "multi" : "session");
    if (tracer_is_safe_under_seccomp(tracer))
        add(diagnosis, GRADE_OK, "seccomp", "return probes are safe in a process with a filter");
    else
        add(diagnosis, GRADE_LIMITED, "seccomp",
            "return probes would kill a process with a filter, so its GPU calls are not probed. "
            "Use Linux 6.12.14, 6.13.3 or later");
}

static void try_probes(struct diagnosis *diagnosis)
{
    g_autoptr(GError) error = NULL;
    const struct tracer_options options = {
        .pid = getpid(), .time_functions = true, .runtime_markers = (const char *[]){NULL}};
    struct tracer *tracer = tracer_new(&options, &error);

    if (tracer)
        try_attaching(diagnosis, tracer);
    else
        add(diagnosis, GRADE_FAILED, "probes", error->message);
    tracer_free(tracer);
}

int doctor_command(int argc, char **argv)
{
    static const struct argp argp = {
        .doc = "Show what this kernel and these privileges allow, and how to mend the rest. It "
               "probes only itself, and exits with 1 if nothing could be profiled."};
    g_autoptr(GString) text = g_string_new(NULL);
    struct diagnosis diagnosis = {.text = text};
    struct utsname host;

    argv[0] = "bpfprof doctor";
    argp_parse(&argp, argc, argv, 0, NULL, NULL);
    uname(&host);
    g_string_printf(text, "%s on Linux %s, %s\n", argp_program_version, host.release, host.machine);
    for (const struct check *check = readiness_checks; check->subject; check++) {
        g_autoptr(GString) found = g_string_new(NULL);
        enum grade grade = check->run(found);

        add(&diagnosis, grade, check->subject, found->str);
    }
    if (!diagnosis.failed)
        try_probes(&diagnosis);
    return print_text(text) && !diagnosis.failed ? EXIT_SUCCESS : EXIT_FAILURE;
}
