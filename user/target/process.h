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
    int pidfd; /* readable once the process has ended */
    int proc_dir;
    int root, memory;
    char *name;
    GPtrArray *modules; /* all that were ever seen, oldest first */
    GHashTable *objects;
    GHashTable *modules_seen;
};

struct process *process_open(pid_t pid, GError **error);
void process_free(struct process *process);

/* Appends the modules mapped since the last call, and refreshes the name. */
bool process_scan(struct process *process, uint32_t image, GError **error);

/* The first module that was seen to hold an address, or null. */
const struct module *process_module_at(const struct process *process, uint32_t image,
                                       uint64_t address);

bool process_has_ended(const struct process *process);

/* After news of a hold. The stop may take effect later, and SIGCONT must not overtake it. */
void process_await_stop(const struct process *process);

/* Never reaches another process that has got its pid. */
void process_signal(const struct process *process, int signal);

/* Whether a module's code in memory is that of its file, other tools' breakpoints aside. */
bool process_code_is_intact(const struct process *process, const struct module *module,
                            struct code code);

/* The first page in a range that is in memory or swapped out, or 0. */
uint64_t process_lowest_touched(const struct process *process, uint64_t from, uint64_t to);

bool process_has_seccomp_filter(const struct process *process);
bool process_has_shadow_stack(const struct process *process);
