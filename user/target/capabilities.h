/* The capabilities with which bpfprof runs without root. docs/privileges.md says why each. */
#pragma once

#include <linux/capability.h>
#include <stdbool.h>

bool capability_is_held(int capability);

/* Keeps a program that this process executes from inheriting bpfprof's. */
void capabilities_withhold(void);
