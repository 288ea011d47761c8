#include "agent/safe_point.h"

#include <linux/futex.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "target/symbols.h"
#include "target/unwind.h"

#define STACK_COPY_SIZE (512 << 10)
#define HEADROOM (32 << 10)
#define BASE_FRAMES 2 /* of libc's, under main and under a thread's function */

struct safety {
    const struct process *process;
    uint32_t image;
    struct system_modules modules;
    struct unwinder *unwinder;
    GHashTable *allocators; /* the modules, other than libc, that have a malloc */

    struct stop stop;
    bool has_headroom;
    size_t copied;
    uint64_t stack[1 + STACK_COPY_SIZE / sizeof(uint64_t)];
};

struct safety *safety_new(const struct process *process, uint32_t image,
                          const struct system_modules *modules)
{
    struct safety *safety = g_new0(struct safety, 1);

    safety->process = process;
    safety->image = image;
    safety->modules = *modules;
    safety->unwinder = unwinder_new(process);
    safety->allocators = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < process->modules->len; i++) {
        struct module *module = process->modules->pdata[i];

        if (module != modules->libc && object_export(module->object, "malloc"))
            g_hash_table_add(safety->allocators, module);
    }
    return safety;
}

void safety_free(struct safety *safety)
{
    unwinder_free(safety->unwinder);
    g_hash_table_unref(safety->allocators);
    g_free(safety);
}

bool can_be_interrupted(long call, const uint64_t arguments[6])
{
    static const long waits[] = {SYS_read,
                                 SYS_readv,
                                 SYS_accept,
                                 SYS_accept4,
                                 SYS_poll,
                                 SYS_ppoll,
                                 SYS_select,
                                 SYS_pselect6,
                                 SYS_epoll_wait,
                                 SYS_epoll_pwait,
                                 SYS_epoll_pwait2,
                                 SYS_nanosleep,
                                 SYS_clock_nanosleep,
                                 SYS_restart_syscall,
                                 SYS_futex,
                                 SYS_wait4,
                                 SYS_waitid,
                                 SYS_pause,
                                 SYS_rt_sigsuspend,
                                 SYS_rt_sigtimedwait,
                                 SYS_msgrcv,
                                 SYS_semop,
                                 SYS_semtimedop,
                                 SYS_mq_timedreceive,
                                 SYS_flock,
                                 SYS_fcntl,
                                 SYS_openat};

    if (call == SYS_recvfrom || call == SYS_recvmsg)
        return !(arguments[call == SYS_recvfrom ? 3 : 2] & MSG_WAITALL);
    for (size_t i = 0; i < G_N_ELEMENTS(waits); i++)
        if (call == waits[i])
            return true;
    return false;
}

static size_t copy_out(pid_t tid, void *into, uint64_t address, size_t size)
{
    ssize_t copied = process_vm_readv(tid, &(struct iovec){into, size}, 1,
                                      &(struct iovec){(void *)address, size}, 1, 0);

    return MAX(copied, 0);
}

void safety_copy_stack(struct safety *safety, const struct stop *stop)
{
    const uint64_t sp = stop->registers.rsp;

    safety->stop = *stop;
    /* The first thread's stack grows as needed; another's ends in a page that can't be read. */
    safety->has_headroom = stop->tid == safety->process->pid ||
                           copy_out(stop->tid, safety->stack, sp - HEADROOM, HEADROOM) == HEADROOM;
    safety->copied = copy_out(stop->tid, safety->stack + 1, sp, STACK_COPY_SIZE);
    /* As if the next instruction were a call, since the unwinder starts in a caller. */
    safety->stack[0] = stop->registers.rip + 1;
}

/* libc's own locks wait without a bitset, and its conditions, semaphores and joins with one. */
static bool may_wait_for_a_lock(const struct stop *stop)
{
    return stop->registers.orig_rax == SYS_futex &&
           (stop->registers.rsi & FUTEX_CMD_MASK) != FUTEX_WAIT_BITSET;
}

/* Takes the outermost address of the frames in libc. */
static bool is_plain_wait(const struct safety *safety, uint64_t address)
{
    const struct module *libc = safety->modules.libc;
    const struct symbol *function = object_symbol_at(libc->object, address - 1 - libc->bias);

    return safety->stop.was_blocked &&
           (!may_wait_for_a_lock(&safety->stop) ||
            (function && g_regex_match_simple("^_*(syscall$|pthread_(mutex|barrier)_)",
                                              function->name, G_REGEX_RAW, 0)));
}

bool is_safe_point(struct safety *safety)
{
    const struct user_regs_struct *r = &safety->stop.registers;
    const uint64_t callee_saved[] = {r->rbx, r->rbp, r->r12, r->r13, r->r14, r->r15};
    const uint64_t sp = r->rsp - sizeof(uint64_t);
    const struct stack_copy copy = {
        safety->image,
        sp,
        callee_saved,
        {(const uint8_t *)safety->stack, sp, safety->copied + sizeof(uint64_t)}};
    uint64_t addresses[MAX_NATIVE_FRAMES];
    bool is_whole;
    const size_t depth = unwind(safety->unwinder, &copy, addresses, &is_whole);
    size_t waiting_frames = 0, base_frames = 0, start_frames = 0;

    for (size_t i = 0; i < depth; i++) {
        const struct module *module =
            process_module_at(safety->process, safety->image, addresses[i] - 1);

        if (!module || module == safety->modules.loader ||
            (g_hash_table_contains(safety->allocators, module) &&
             (!safety->stop.was_blocked || may_wait_for_a_lock(&safety->stop))))
            return false;
        /* Any other frame of libc's is in the middle of something, or delivers a signal. */
        if (module == safety->modules.libc && !start_frames)
            ++*(waiting_frames == i ? &waiting_frames : &base_frames);
        else if (base_frames)
            start_frames++;
    }
    return is_whole && safety->has_headroom && base_frames == BASE_FRAMES && start_frames <= 1 &&
           (!waiting_frames || is_plain_wait(safety, addresses[waiting_frames - 1]));
}
