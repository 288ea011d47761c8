#include "target/unwind.h"

#include <elfutils/libdwfl.h>

/* DWARF's numbers. */
enum {
    RBX = 3,
    RBP = 6,
    RSP = 7,
    R12 = 12,
    RETURN_ADDRESS = 16
};

struct unwinder {
    const struct process *process;
    Dwfl *session;
    guint modules_known;
    uint32_t image;

    /* The walk in progress. */
    const struct stack_copy *copy;
    uint64_t *addresses;
    size_t depth;
    bool missed_memory;
};

struct unwinder *unwinder_new(const struct process *process)
{
    return g_memdup2(&(struct unwinder){.process = process}, sizeof(struct unwinder));
}

void unwinder_free(struct unwinder *unwinder)
{
    dwfl_end(unwinder->session);
    g_free(unwinder);
}

/* The default would search the disk and the network for what the target's files name. */
static int no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **data G_GNUC_UNUSED,
                         const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
                         const char *file G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
                         GElf_Word checksum G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
    return -1;
}

static pid_t only_thread(Dwfl *session G_GNUC_UNUSED, void *unwinder, void **thread)
{
    if (*thread)
        return 0;
    *thread = unwinder;
    return 1;
}

static bool read_copy(Dwfl *session G_GNUC_UNUSED, Dwarf_Addr address, Dwarf_Word *word,
                      void *context)
{
    struct unwinder *unwinder = context;
    struct code memory = unwinder->copy->memory;
    uint64_t skipped = address - memory.address;

    if (skipped > memory.size - sizeof(*word)) {
        unwinder->missed_memory = true;
        return false;
    }
    memcpy(word, memory.bytes + skipped, sizeof(*word));
    return true;
}

/* Starts in the caller, on the last byte of its call. */
static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct stack_copy *copy = ((struct unwinder *)context)->copy;
    Dwarf_Word sp = copy->sp + sizeof(Dwarf_Word), pc;

    if (!read_copy(NULL, copy->sp, &pc, context))
        return false;
    pc--;
    return dwfl_thread_state_registers(thread, RBX, 1, &copy->callee_saved[0]) &&
           dwfl_thread_state_registers(thread, RBP, 1, &copy->callee_saved[1]) &&
           dwfl_thread_state_registers(thread, R12, 4, &copy->callee_saved[2]) &&
           dwfl_thread_state_registers(thread, RSP, 1, &sp) &&
           dwfl_thread_state_registers(thread, RETURN_ADDRESS, 1, &pc);
}

static void start_session(struct unwinder *unwinder, uint32_t image)
{
    static const Dwfl_Callbacks files = {.find_debuginfo = no_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = only_thread,
                                                  .memory_read = read_copy,
                                                  .set_initial_registers = set_registers};
    const GPtrArray *modules = unwinder->process->modules;

    dwfl_end(unwinder->session);
    unwinder->session = dwfl_begin(&files);
    unwinder->modules_known = modules->len;
    unwinder->image = image;
    /* Newest first, since a module that overlaps a reported one is refused. */
    for (guint i = modules->len; i-- > 0;) {
        const struct module *module = modules->pdata[i];
        g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", module->object->fd);

        if (module->image == image)
            dwfl_report_elf(unwinder->session, path, path, -1, module->bias, true);
    }
    dwfl_report_end(unwinder->session, NULL, NULL);
    dwfl_attach_state(unwinder->session, NULL, unwinder->process->pid, &threads, unwinder);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
    struct unwinder *unwinder = context;
    Dwarf_Addr pc;

    /* Outside every file there is no table, and libdw would go on by guessing. */
    if (unwinder->depth == MAX_NATIVE_FRAMES || !dwfl_frame_pc(frame, &pc, NULL) ||
        !dwfl_addrmodule(unwinder->session, pc))
        return DWARF_CB_ABORT;
    unwinder->addresses[unwinder->depth] = pc + (unwinder->depth == 0);
    unwinder->depth++;
    return DWARF_CB_OK;
}

size_t unwind(struct unwinder *unwinder, const struct stack_copy *copy,
              uint64_t addresses[MAX_NATIVE_FRAMES], bool *whole)
{
    if (!unwinder->session || unwinder->image != copy->image ||
        unwinder->modules_known != unwinder->process->modules->len)
        start_session(unwinder, copy->image);
    unwinder->copy = copy;
    unwinder->addresses = addresses;
    unwinder->depth = 0;
    unwinder->missed_memory = false;
    *whole = dwfl_getthread_frames(unwinder->session, 1, add_frame, unwinder) == 0 &&
             !unwinder->missed_memory;
    return unwinder->depth;
}
