/* Whether a stopped thread may start another: it must hold none of the locks that this takes. */
#pragma once

#include "agent/cave.h"
#include "agent/stops.h"

struct safety;

struct safety *safety_new(const struct process *process, uint32_t image,
                          const struct system_modules *modules);
void safety_free(struct safety *safety);

/* A stop would cut short a write that has begun, and some other calls. */
bool can_be_interrupted(long call, const uint64_t arguments[6]);

/* Quick, so that the thread can be let go before the copy is judged. */
void safety_copy_stack(struct safety *safety, const struct stop *stop);

/* Of the last copy. Slow the first time that it meets a file. */
bool is_safe_point(struct safety *safety);
