/* The machine that the target runs on. */
#pragma once

#include <stdint.h>

/* For how long a hypervisor has kept the CPUs, all together, from running. Negative if unknown. */
int64_t host_stolen_ns(void);
