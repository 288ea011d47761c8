/* A place for the stub: the unused rest of the last page of some code that is never unloaded. */
#pragma once

#include "target/process.h"

/* The parts of a process that an injection must know. */
struct system_modules {
    const struct module *libc, *loader, *program;
};

/* Fails for a process that can't take the agent, whatever its threads are doing. */
bool find_system_modules(const struct process *process, uint32_t image,
                         struct system_modules *modules, GError **error);

struct cave {
    uint64_t address;
    GBytes *stub;
};

bool cave_find(const struct process *process, const struct system_modules *modules,
               struct cave *cave, GError **error);

/* Only while a thread is traced, which some kernels demand. */
bool cave_fill(const struct process *process, const struct cave *cave, GError **error);
