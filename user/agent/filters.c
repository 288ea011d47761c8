#include "agent/filters.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/membarrier.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fail.h"

#define ANY 0x10000 /* an address, a size or a descriptor */
#define THREAD_FLAGS                                                                               \
    (CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SYSVSEM | CLONE_SIGHAND | CLONE_THREAD |            \
     CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID)
/* clang-format off */
#define NEEDS(name, ...) {#name, SYS_##name, .arguments = {__VA_ARGS__}}
#define MAY_FAIL(name, ...) {#name, SYS_##name, true, .arguments = {__VA_ARGS__}}
/* clang-format on */

static const struct {
    const char *name;
    long number;
    bool may_fail;
    long arguments[4];
} calls[] = {
    NEEDS(rt_sigprocmask, SIG_SETMASK),
    NEEDS(rt_sigaction, 33),
    NEEDS(clone3, ANY),
    NEEDS(clone, THREAD_FLAGS),
    NEEDS(set_robust_list, ANY),
    NEEDS(rseq, ANY),
    NEEDS(exit, 0),
    NEEDS(mmap, 0, ANY, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK),
    NEEDS(mmap, ANY, ANY, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED | MAP_DENYWRITE),
    NEEDS(mmap, 0, ANY, PROT_READ | PROT_WRITE, MAP_SHARED),
    NEEDS(mprotect, ANY, ANY, PROT_READ | PROT_WRITE),
    NEEDS(mprotect, ANY, ANY, PROT_READ),
    NEEDS(munmap, ANY),
    NEEDS(madvise, ANY, ANY, MADV_WIPEONFORK),
    NEEDS(memfd_create, ANY, MFD_CLOEXEC | MFD_ALLOW_SEALING),
    NEEDS(fcntl, ANY, F_GET_SEALS),
    NEEDS(openat, AT_FDCWD, ANY, O_RDONLY | O_CLOEXEC),
    NEEDS(read, ANY),
    NEEDS(pread64, ANY),
    NEEDS(newfstatat, ANY),
    NEEDS(fstat, ANY),
    NEEDS(close, ANY),
    NEEDS(nanosleep, ANY),
    NEEDS(clock_nanosleep, CLOCK_REALTIME),
    NEEDS(restart_syscall, 0),
    NEEDS(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED),
    NEEDS(gettid, 0),
    NEEDS(futex, ANY, FUTEX_WAIT),
    NEEDS(futex, ANY, FUTEX_WAKE),
    NEEDS(clock_gettime, CLOCK_MONOTONIC),
    MAY_FAIL(brk, 0),
    MAY_FAIL(getrandom, ANY),
    MAY_FAIL(madvise, ANY, ANY, MADV_DONTFORK),
    MAY_FAIL(madvise, ANY, ANY, MADV_DONTDUMP),
    MAY_FAIL(madvise, ANY, ANY, MADV_DONTNEED),
    MAY_FAIL(prctl, PR_SET_NAME),
    MAY_FAIL(prctl, PR_GET_NAME),
    MAY_FAIL(sched_getaffinity, 0),
    MAY_FAIL(getcwd, ANY),
    MAY_FAIL(prlimit64, 0, RLIMIT_STACK),
    MAY_FAIL(readlink, ANY),
};

GPtrArray *filters_read(pid_t tid, GError **error)
{
    GPtrArray *filters = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    struct sock_filter program[BPF_MAXINSNS];
    long length;

    while ((length = ptrace(PTRACE_SECCOMP_GET_FILTER, tid, (long)filters->len, program)) > 0)
        g_ptr_array_add(filters, g_bytes_new(program, length * sizeof(*program)));
    if (errno == ENOENT)
        return filters;
    (void)FAIL(error,
               "it has a seccomp filter that can't be read: %s. That takes CAP_SYS_ADMIN, and no "
               "filter on bpfprof itself",
               g_strerror(errno));
    g_ptr_array_unref(filters);
    return NULL;
}

static bool install(const struct sock_filter *program, size_t size)
{
    const struct sock_fprog filter = {size / sizeof(*program), (struct sock_filter *)program};

    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0;
}

/*
 * Under a first filter that asks for a tracer, and so gives ENOSYS, for every call. A refusal by
 * the target's filter outranks that. It counts the calls that pass.
 */
static void try_calls(GBytes *filter, volatile size_t *passed)
{
    static const struct sock_filter dry_run[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_seccomp, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRACE),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };

    prctl(PR_SET_DUMPABLE, 0);
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    if (!install(dry_run, sizeof(dry_run)) ||
        !install(g_bytes_get_data(filter, NULL), g_bytes_get_size(filter)))
        return;
    for (; *passed < G_N_ELEMENTS(calls); ++*passed) {
        const long *a = calls[*passed].arguments;

        if ((syscall(calls[*passed].number, a[0], a[1], a[2], a[3], 0, 0) != -1 ||
             errno != ENOSYS) &&
            !calls[*passed].may_fail)
            return;
    }
}

bool filters_allow_agent(const GPtrArray *filters, GError **error)
{
    size_t *shared =
        mmap(NULL, sizeof(size_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    size_t passed = G_N_ELEMENTS(calls);

    if (shared == MAP_FAILED)
        return FAIL(error, "its seccomp filter can't be tried: %s", g_strerror(errno));
    for (guint i = 0; i < filters->len && passed == G_N_ELEMENTS(calls); i++) {
        *shared = 0;

        const pid_t child = fork();

        if (!child) {
            try_calls(filters->pdata[i], shared);
            syscall(SYS_exit_group, 0);
            __builtin_trap();
        }
        if (child > 0)
            waitpid(child, NULL, 0);
        passed = *shared;
    }
    munmap(shared, sizeof(size_t));
    return passed == G_N_ELEMENTS(calls) ||
           FAIL(error, "its seccomp filter forbids %s", calls[passed].name);
}
