/* The kernel side is one object, built from a file for each concern. */
#include "calls.bpf.h"
#include "functions.bpf.h"
#include "new_code.bpf.h"
#include "schedulers.bpf.h"
#include "thread_exit.bpf.h"

/* The helpers that read a process's memory are open only to GPL-compatible programs. */
char LICENSE[] SEC("license") = "Dual BSD/GPL";
