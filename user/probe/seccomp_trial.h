#pragma once

#include "probe/links.h"

/*
 * Some kernels return from a probed function through a system call of their own, and show it to
 * the seccomp filter, which kills the process. This tries a return probe on a filtered child.
 */
bool returns_survive_seccomp(const struct bpf_program *return_program, enum link_type type);
