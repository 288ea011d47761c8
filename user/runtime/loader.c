/* The dynamic loader calls an empty function, for debuggers, whenever its libraries change. */
#include "runtime/runtime.h"

static void plan_loader(struct planning *planning)
{
    const struct symbol *hook = symbols_find(planning->exports, loader_runtime.marker);
    const struct symbol *state = symbols_find(planning->exports, "_r_debug");
    struct site site = {.kind = SITE_LOADER_HOOK};

    if (!plan_entry(planning, hook, 0, &site))
        return;
    site.cookie.distance = state ? (int)(state->address - site.address) : 0;
    g_array_append_val(planning->sites, site);
}

const struct runtime loader_runtime = {
    .id = "loader",
    .title = "the dynamic loader",
    .kind = RUNTIME_LOADER,
    .marker = "_dl_debug_state",
    .plan = plan_loader,
};
