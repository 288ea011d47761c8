/* Has the target run the stub, or leaves it as it was. An error is a clause about "it". */
#pragma once

#include "map_layouts.h"
#include "target/process.h"

/* Without touching it. */
bool could_inject(const struct process *process, uint32_t image, GError **error);

/*
 * With no gate, some thread of a running process starts another, which loads the agent. A thread
 * that is held at a gate loads it itself, once the process is continued.
 */
bool inject(const struct process *process, uint32_t image, const struct gate *gate, GError **error);
