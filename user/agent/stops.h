/* Stops one thread of the target for a moment. If bpfprof dies then, the thread just goes on. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

struct stop {
    pid_t tid;
    struct user_regs_struct registers;
    bool was_blocked;    /* in a system call, which will be made again */
    bool is_job_stopped; /* as is its whole process */
};

typedef void stop_visitor(const struct stop *stop, void *context);

/* Returns an errno if the thread can't be traced. One that is slow to stop is not visited. */
int visit_thread(pid_t tid, stop_visitor *visit, void *context);

/* From a visitor: has the thread run the stub, and then go on as if nothing had happened. */
bool send_to_stub(const struct stop *stop, uint64_t stub, bool loads_on_this_thread);
