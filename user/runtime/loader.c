/* The dynamic loader calls an empty function, for debuggers, whenever its libraries change. */
#include "probe/entry_site.h"
#include "runtime/runtime.h"

static void plan_loader(struct planning *planning)
{
    const struct symbol *hook = symbols_find(planning->exports, loader_runtime.marker);
    const struct symbol *state = symbols_find(planning->exports, "_r_debug");
    struct code code = object_bytes(planning->object, hook->address);
    struct entry_site entry;

    code.size = MIN(code.size, hook->size);
    if (!choose_entry_site(code, 0, &entry)) {
        g_ptr_array_add(planning->problems, g_strdup("libraries loaded later can't be noticed"));
        return;
    }
    code.size = entry.end - code.address;

    struct site site = {SITE_LOADER_HOOK, entry.address, state ? state->address - entry.address : 0,
                        code};

    g_array_append_val(planning->sites, site);
}

const struct runtime loader_runtime = {
    "loader", "the dynamic loader", RUNTIME_LOADER, "_dl_debug_state", plan_loader,
};
