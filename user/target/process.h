/* The target process, and the files that it has mapped as code. */
#pragma once

#include <sys/types.h>

#include "target/object.h"

/* An object at one place in one image. An exec starts a new image. */
struct module {
    struct object *object;
    uint64_t bias;
    uint32_t image;
};

struct process {
    pid_t pid;
    int pidfd;                 /* readable once the process has ended */
    pid_t thread;              /* a live one: the main thread, unless that has exited */
    int threads_dir, proc_dir; /* the second is that thread's */
    int root, memory;
    char *name;
    GPtrArray *modules;          /* all that were ever seen, oldest first */
    GPtrArray *objects;          /* likewise */
    GHashTable *current_objects; /* by device and inode */
    GHashTable *modules_seen;
};

/* Takes the id of any of its threads. */
struct process *process_open(pid_t pid, GError **error);
void process_free(struct process *process);

/* Chooses another thread if the one so far has exited. Fails if none is left. */
bool process_find_live_thread(struct process *process);

/* Whether the file is mapped now. */
bool process_maps(const struct process *process, const struct object *object);

/* Its modules are found no more, and its file is new at the next scan. */
void process_forget(struct process *process, const struct object *object);

/* Does that for the files that have been written over, whose content is no longer safe to read. */
void process_forget_rewritten(struct process *process);

/* Appends the modules mapped since the last call, and refreshes the name. */
bool process_scan(struct process *process, uint32_t image, GError **error);

/* The first module that was seen to hold an address, or null. */
const struct module *process_module_at(const struct process *process, uint32_t image,
                                       uint64_t address);

/* Null if it has been forgotten. */
const struct module *process_newest_module_of(const struct process *process,
                                              const struct object *object);

bool process_has_ended(const struct process *process);

/* After news of a hold. The stop may take effect later, and SIGCONT must not overtake it. */
void process_await_stop(const struct process *process);

/* Never reaches another process that has got its pid. */
void process_signal(const struct process *process, int signal);

/* Whether a module's code in memory is that of its file, other tools' breakpoints aside. */
bool process_code_is_intact(const struct process *process, const struct module *module,
                            struct code code);

enum byte_state {
    BYTE_AS_IN_FILE,
    BYTE_IS_BREAKPOINT,
    BYTE_CHANGED,
    BYTE_UNREADABLE
};

/* Takes an address in the module's file. */
enum byte_state process_byte_state(const struct process *process, const struct module *module,
                                   uint64_t address);

/* The first page in a range that is in memory or swapped out, or 0. */
uint64_t process_lowest_touched(const struct process *process, uint64_t from, uint64_t to);

int process_thread_count(const struct process *process);
bool process_has_seccomp_filter(const struct process *process);
bool process_has_shadow_stack(const struct process *process);
