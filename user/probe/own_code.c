#include "probe/own_code.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "monotonic.h"
#include "numbers.h"
#include "target/object.h"
#include "target/x86.h"

#define TRAP_ROUNDS 31
#define HITS_IN_ROUND 8

/* The linker's name for this program's first byte. */
extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

__attribute__((naked)) static void starts_emulated(void)
{
    __asm__(EMULATED_FUNCTION);
}

__attribute__((naked)) static void starts_stepped(void)
{
    __asm__(STEPPED_FUNCTION);
}

static void (*const volatile probed_functions[2])(void) = {starts_emulated, starts_stepped};

static bool probe_own_functions(struct trial trial, pid_t pid, bool on_return, struct links *links)
{
    struct object *self = object_new(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "bpfprof");
    uint64_t offsets[G_N_ELEMENTS(probed_functions)], cookies[G_N_ELEMENTS(offsets)] = {0};

    if (!self)
        return false;
    for (size_t i = 0; i < G_N_ELEMENTS(offsets); i++) {
        /* In a position-independent program, this distance is the function's address in the file.
         */
        uint64_t address = (uintptr_t)probed_functions[i] - (uintptr_t)__executable_start;

        offsets[i] = object_file_offset(self, object_bytes(self, address).bytes);
    }

    struct probe_set probes = {self->fd, pid,    on_return, on_return ? 1 : G_N_ELEMENTS(offsets),
                               offsets,  cookies};
    bool attached = link_attach(trial.program, trial.type, &probes, links) == 0;

    object_free(self);
    return attached;
}

G_NORETURN static void run_filtered(int channel)
{
    struct sock_filter allow_only_exit[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog filter = {G_N_ELEMENTS(allow_only_exit), allow_only_exit};
    char go;

    if (read(channel, &go, sizeof(go)) != sizeof(go) || prctl(PR_SET_DUMPABLE, 0) ||
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter))
        _exit(1);
    probed_functions[0]();
    /* Not _exit(), to which a sanitizer adds system calls. */
    syscall(SYS_exit_group, 0);
    __builtin_trap();
}

bool returns_survive_seccomp(struct trial trial)
{
    int ends[2], status = -1;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;

    pid_t child = fork();

    if (child == 0) {
        close(ends[0]);
        run_filtered(ends[1]);
    }

    struct links links = links_new();

    if (child > 0 && probe_own_functions(trial, child, true, &links))
        send(ends[0], "", 1, MSG_NOSIGNAL);
    close(ends[0]);
    close(ends[1]);
    if (child > 0)
        waitpid(child, &status, 0);
    links_free(&links);
    return status == 0;
}

bool measure_traps(struct trial trial, struct links *links, uint64_t trap_ns[2])
{
    uint64_t rounds[TRAP_ROUNDS];

    if (!probe_own_functions(trial, getpid(), false, links))
        return false;
    for (size_t kind = 0; kind < G_N_ELEMENTS(probed_functions); kind++) {
        for (int round = 0; round < TRAP_ROUNDS; round++) {
            uint64_t start_ns = now_ns();

            for (int hit = 0; hit < HITS_IN_ROUND; hit++)
                probed_functions[kind]();
            rounds[round] = (now_ns() - start_ns) / HITS_IN_ROUND;
        }
        qsort(rounds, TRAP_ROUNDS, sizeof(*rounds), compare_u64);
        trap_ns[kind] = rounds[TRAP_ROUNDS / 2];
    }
    return true;
}
