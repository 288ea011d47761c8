/* Probes on bpfprof's own code, which show how this kernel treats a target's. */
#pragma once

#include "probe/links.h"

struct trial {
    const struct bpf_program *program; /* that does nothing */
    enum link_type type;
};

/* Tries the kernel's return probes in a child that a seccomp filter confines. */
bool returns_survive_seccomp(struct trial trial);

/* What a hit costs on an emulated instruction, and on a stepped one. Adds to the links. */
bool measure_traps(struct trial trial, struct links *links, uint64_t trap_ns[2]);
