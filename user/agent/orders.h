/* What the agent is told of a runtime. A failure is a clause about "it", the process. */
#pragma once

#include "agent_layouts.h"
#include "events/hip_join.h"
#include "runtime/discovery.h"

bool module_has(const struct module *module, const struct runtime *runtime);
bool is_opencl_loader(const struct module *module);

/* Whether a loader has opened its vendors, so that the program may be past its first call. */
bool opencl_has_started(const struct process *process, uint32_t image);

bool order_opencl(const struct discovery *discovery, uint32_t image, struct opencl_orders *orders,
                  GError **error);
bool order_hip(const struct process *process, uint32_t image, struct hip_orders *orders,
               enum hip_records *records, GError **error);
