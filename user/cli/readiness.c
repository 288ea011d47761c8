#include "cli/readiness.h"

#include <sys/stat.h>
#include <unistd.h>

#include "fail.h"
#include "probe/links.h"
#include "target/capabilities.h"

#define BTF_PATH "/sys/kernel/btf/vmlinux"
#define HOST_USER_NAMESPACE 0xeffffffdU

static enum grade conclude(GString *text, enum grade grade, const char *sentence)
{
    g_string_append(text, sentence);
    return grade;
}

/* Empty if the kernel has no such setting. */
static char *read_setting(const char *path)
{
    char *value = NULL;

    return g_file_get_contents(path, &value, NULL, NULL) ? g_strchomp(value) : g_strdup("");
}

static enum grade check_namespace(GString *text)
{
    struct stat namespace;

    if (access("/proc/self/ns", F_OK) != 0)
        return conclude(text, GRADE_FAILED,
                        "/proc is missing, or is another PID namespace's. Mount it");
    if (stat("/proc/self/ns/user", &namespace) == 0 && namespace.st_ino != HOST_USER_NAMESPACE)
        return conclude(text, GRADE_FAILED,
                        "root in a user namespace, as in a rootless container, can't load probes. "
                        "Run bpfprof on the host, from where it sees into containers");
    return conclude(text, GRADE_OK, "the host's user namespace");
}

static enum grade check_capabilities(GString *text)
{
    static const struct {
        int number;
        const char *name;
    } needed[] = {{CAP_BPF, "CAP_BPF"},
                  {CAP_PERFMON, "CAP_PERFMON"},
                  {CAP_CHECKPOINT_RESTORE, "CAP_CHECKPOINT_RESTORE"}};
    g_autoptr(GString) missing = g_string_new(NULL);

    if (capability_is_held(CAP_SYS_ADMIN))
        return conclude(text, GRADE_OK, geteuid() == 0 ? "root" : "CAP_SYS_ADMIN");
    for (size_t i = 0; i < G_N_ELEMENTS(needed); i++)
        if (!capability_is_held(needed[i].number))
            g_string_append_printf(missing, "%s%s", missing->len ? ", " : "", needed[i].name);
    if (!missing->len && link_best_type() != LINK_PERF_EVENT)
        return conclude(text, GRADE_OK, "CAP_BPF, CAP_PERFMON and CAP_CHECKPOINT_RESTORE");

    const char *names = missing->len ? missing->str : "CAP_SYS_ADMIN on this kernel";

    if (geteuid() == 0)
        g_string_append_printf(text,
                               "loading probes needs %s, which root lacks here. Give them to the "
                               "container or service, or run bpfprof on the host",
                               names);
    else
        g_string_append_printf(
            text, "loading probes needs root, or %s. Run the same command with sudo", names);
    return GRADE_FAILED;
}

static enum grade check_btf(GString *text)
{
    if (access(BTF_PATH, F_OK) == 0)
        return conclude(text, GRADE_OK, BTF_PATH);
    return conclude(text, GRADE_FAILED,
                    access("/sys/kernel", F_OK) == 0 ? BTF_PATH
                        " is missing. Use a kernel built with CONFIG_DEBUG_INFO_BTF, as "
                        "the large distributions' are"
                                                     : BTF_PATH " is missing. Mount /sys");
}

static enum grade check_lockdown(GString *text)
{
    g_autofree char *modes = read_setting("/sys/kernel/security/lockdown");

    if (strstr(modes, "[confidentiality]"))
        return conclude(text, GRADE_FAILED,
                        "the kernel is in confidentiality lockdown, which forbids probes to read "
                        "its memory. Boot with lockdown=integrity");
    if (strstr(modes, "[integrity]"))
        return conclude(text, GRADE_OK, "integrity, which allows probes");
    return conclude(text, GRADE_OK, *modes ? "none" : "none that /sys/kernel/security shows");
}

static enum grade check_other_users(GString *text)
{
    if (capability_is_held(CAP_SYS_PTRACE) &&
        (capability_is_held(CAP_DAC_READ_SEARCH) || capability_is_held(CAP_DAC_OVERRIDE)))
        return conclude(text, GRADE_OK, "any user's processes");
    return conclude(text, GRADE_LIMITED,
                    "only your own processes. Other users' need root, or CAP_SYS_PTRACE and "
                    "CAP_DAC_READ_SEARCH");
}

static enum grade check_ptrace(GString *text)
{
    g_autofree char *scope = read_setting("/proc/sys/kernel/yama/ptrace_scope");

    if (!*scope || *scope == '0' || (*scope < '3' && capability_is_held(CAP_SYS_PTRACE)))
        return conclude(text, GRADE_OK, "allowed");
    g_string_append_printf(
        text,
        "kernel.yama.ptrace_scope is %s, so -p can't check that a process's code is what its files "
        "hold, and won't probe it. `bpfprof -- CMD` works, without --agent. %s",
        scope, *scope < '3' ? "That needs root, or CAP_SYS_PTRACE" : "Only a reboot lowers it");
    return GRADE_LIMITED;
}

const struct check readiness_checks[] = {
    {"namespace", check_namespace},
    {"privileges", check_capabilities},
    {"BTF", check_btf},
    {"lockdown", check_lockdown},
    {"targets", check_other_users},
    {"ptrace", check_ptrace},
    {0},
};

bool readiness_require(GError **error)
{
    for (const struct check *check = readiness_checks; check->subject; check++) {
        g_autoptr(GString) text = g_string_new(NULL);

        if (check->run(text) == GRADE_FAILED)
            return FAIL(error, "%s", text->str);
    }
    return true;
}
