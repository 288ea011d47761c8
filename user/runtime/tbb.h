#pragma once

#include "runtime/scheduler.h"

bool plan_tbb_steals(struct scheduler_plan *plan);

/* Plans the copies of the steal code in one function, and gives their number; or -1. */
int plan_tbb_steals_in(struct scheduler_plan *plan, const struct flow *flow);
