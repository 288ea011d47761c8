/* How many rows the kernel's tables get. Even an empty one takes 16 bytes for each. */
#pragma once

#include "probe/tracer.h"

void size_tables(const struct bpfprof_bpf *bpf, const struct tracer_options *options);
