/* Unwinds each copied stack as it arrives, and counts the distinct ones. */
#pragma once

#include "collect/names.h"
#include "profile/profile.h"

typedef struct stacks Stacks;

struct stacks *stacks_new(const struct process *process);
void stacks_free(struct stacks *stacks);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Stacks, stacks_free)

/* Takes a struct stack_sample, as a ring buffer's callback. */
int stacks_add(void *context, void *data, size_t size);

void stacks_collect(const struct stacks *stacks, const struct catalog *catalog, struct names *names,
                    struct profile *profile);
