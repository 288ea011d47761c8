/* The code that runs in the target, as bytes. */
#pragma once

#include <stdint.h>

#define AGENT_LIBRARY_NAME "libbpfprof-agent.so"

extern const uint8_t agent_library_start[], agent_library_end[];
extern const uint8_t stub_start[], stub_functions[], stub_end[];
