/* PoCL's drivers tell its core when each command starts and ends, also without profiling. */
#include "runtime/runtime.h"

static const struct {
    const char *function;
    int event_slot;
    enum event_change change;
} reports[] = {
    /* Some drivers call this one directly, and pocl_update_event_running calls it. */
    {"pocl_update_event_running_unlocked", 1, EVENT_STARTS},
    {"pocl_update_event_complete", 3, EVENT_ENDS},
};

static void plan_pocl(struct planning *planning)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        const struct symbol *function = symbols_find(planning->exports, reports[i].function);
        struct entry_needs needs = {.followed_slot = reports[i].event_slot};
        struct site site = {.kind = SITE_DEVICE_EVENT};
        int slot;

        if (!function || !plan_entry(planning, function, needs, &site, &slot)) {
            g_array_set_size(planning->sites, 0);
            g_ptr_array_add(planning->problems, g_strdup("this build gives no device times"));
            return;
        }
        site.cookie = EVENT_COOKIE(reports[i].change, slot);
        g_array_append_val(planning->sites, site);
    }
}

const struct runtime pocl_runtime = {
    "pocl", "PoCL", RUNTIME_GPU_DRIVER, "pocl_update_event_running_unlocked", plan_pocl,
};
