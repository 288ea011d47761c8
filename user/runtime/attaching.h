/* What the files behind discovery.h share. Each takes an array of struct site. */
#pragma once

#include "runtime/discovery.h"

bool sites_are_intact(const struct process *process, const struct module *module,
                      const GArray *sites);

/* Why they must not go in, or null. */
const char *hazard_of_sites(const struct discovery *discovery, const struct module *module,
                            const struct runtime *runtime, const GArray *sites);

bool attach_sites(struct discovery *discovery, const struct module *module, const GArray *sites,
                  GError **error);

/* Those that the agent takes over, or the others. */
GArray *choose_sites(const struct discovery *discovery, const GArray *sites, bool of_agent);
void mark_wall_time_only(const struct discovery *discovery, const GArray *sites, bool mark);
