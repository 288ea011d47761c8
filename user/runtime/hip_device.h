/* Where a build of HIP keeps each thread's current device. */
#pragma once

#include "runtime/runtime.h"

/* To the planned sites. In a build that is not recognised, devices are known only from the calls.
 */
void hip_add_device_paths(struct planning *planning);
