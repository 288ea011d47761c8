/* ROCTx, with which programs and frameworks name their operations. */
#include "runtime/gpu_api.h"

static const struct api_row rows[] = {
    {"roctxRangePushA", {.role = ROLE_PUSH_RANGE, .subject = 1}},
    {"roctxRangePop", {.role = ROLE_POP_RANGE}},
    {"roctxRangeStartA", {.role = ROLE_START_RANGE, .subject = 1}},
    {"roctxRangeStop", {.role = ROLE_STOP_RANGE, .subject = 1}},
    {"roctxMarkA", {.role = ROLE_MARK, .subject = 1}},
};

const struct api_table roctx_table = {
    .api = API_ROCTX,
    .export_pattern = "^roctx(Range|Mark)\\w*$",
    .inert_pattern = "^roctx",
    .rows = rows,
    .row_count = G_N_ELEMENTS(rows),
};

static void plan_roctx(struct planning *planning)
{
    gpu_api_plan(planning, &roctx_table);
}

const struct runtime roctx_runtime = {
    .id = "roctx",
    .title = "ROCTx",
    .kind = RUNTIME_GPU_API,
    .marker = "roctxRangePushA",
    .plan = plan_roctx,
};
