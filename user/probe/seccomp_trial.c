#include "probe/seccomp_trial.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "target/object.h"

/* The linker's name for this program's first byte. */
extern const char __executable_start[]; /* NOLINT(bugprone-reserved-identifier,cert-dcl*) */

__attribute__((noinline)) static void probed_function(void)
{
    __asm__ volatile("");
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
    probed_function();
    /* Not _exit(), to which a sanitizer adds system calls. */
    syscall(SYS_exit_group, 0);
    __builtin_trap();
}

bool returns_survive_seccomp(const struct bpf_program *return_program, enum link_type type)
{
    int ends[2], status = -1;

    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
        return false;

    pid_t child = fork();

    if (child == 0) {
        close(ends[0]);
        run_filtered(ends[1]);
    }

    /* In a position-independent program, this distance is the function's address in the file. */
    uint64_t address = (uintptr_t)probed_function - (uintptr_t)__executable_start, cookie = 0;
    struct object *self = object_new(open("/proc/self/exe", O_RDONLY | O_CLOEXEC), "bpfprof");
    struct links links = links_new();

    if (self && child > 0) {
        uint64_t offset = object_file_offset(self, object_bytes(self, address).bytes);
        struct probe_set probe = {self->fd, child, true, 1, &offset, &cookie};

        if (link_attach(return_program, type, &probe, &links) == 0)
            send(ends[0], "", 1, MSG_NOSIGNAL);
    }
    close(ends[0]);
    close(ends[1]);
    if (child > 0)
        waitpid(child, &status, 0);
    links_free(&links);
    object_free(self);
    return status == 0;
}
