/* The probes that follow calls without touching their return addresses. */
#pragma once

#include "probe/points.h"
#include "runtime/runtime.h"

/* Appends to an array of struct site, whose cookies start as the given one. */
bool add_function_sites(const struct flow *flow, union cookie cookie, bool with_exits,
                        GArray *sites);

/* One probe for both ends, if the function has an instant_return(). */
bool add_instant_site(const struct flow *flow, union cookie cookie, GArray *sites);

/* For the calls that return to an address, unless it has a site. Fails if no call is just before.
 */
bool add_return_site(struct catalog *catalog, const struct object *object, uint64_t address,
                     GArray *sites);
