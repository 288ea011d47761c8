/* The machine that the target runs on. */
#pragma once

#include <stdint.h>

/* For how long a hypervisor has kept the CPUs, all together, from running. Negative if unknown. */
int64_t host_stolen_ns(void);

/* The inode number of bpfprof's PID namespace, or 0 with errno set. */
uint32_t own_pid_namespace(void);
