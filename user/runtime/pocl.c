/* PoCL's drivers tell its core when each command starts and ends, also without profiling. */
#include "probe/points.h"
#include "runtime/runtime.h"

static const struct {
    const char *function;
    enum saved_register event;
    bool starts;
} reports[] = {
    /* Some drivers call this one directly, and pocl_update_event_running calls it. */
    {"pocl_update_event_running_unlocked", SAVED_RDI, true},
    {"pocl_update_event_complete", SAVED_RDX, false},
};

static void plan_pocl(struct planning *planning)
{
    for (size_t i = 0; i < G_N_ELEMENTS(reports); i++) {
        const struct symbol *function = symbols_find(planning->exports, reports[i].function);
        g_autoptr(Flow) flow =
            function ? flow_new(planning->object, symbol_code(planning->object, function)) : NULL;
        g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));

        if (!flow || !points_at_or_after(flow, flow->entry,
                                         (place_list){{.base = 1 + reports[i].event}}, points)) {
            g_array_set_size(planning->sites, 0);
            note_problem(planning, "this build gives no device times");
            return;
        }

        const struct point *point = &g_array_index(points, struct point, 0);
        struct site site = {SITE_DEVICE_EVENT,
                            point->code.address,
                            {.subject = SUBJECT_DEVICE_TIMES,
                             .enters = reports[i].starts,
                             .place = point->values[0]},
                            point->code,
                            .may_be_throttled = true};

        g_array_append_val(planning->sites, site);
    }
}

const struct runtime pocl_runtime = {
    .id = "pocl",
    .title = "PoCL",
    .kind = RUNTIME_GPU_DRIVER,
    .marker = "pocl_update_event_running_unlocked",
    .plan = plan_pocl,
};
