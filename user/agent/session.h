/* bpfprof's end of the memory that it shares with the agent in one image of the target. */
#pragma once

#include "agent_layouts.h"
#include "target/process.h"

struct session {
    volatile struct agent_memory *memory;
    uint32_t image;
    uint64_t code_start, code_size;
    int file; /* until the session is opened */
    GThread *heart;
    GMutex lock;
    GCond ending;
    bool is_over;
};

/* After an injection: hands over the library, and answers the agent's greeting. */
struct session *session_accept(const struct process *process, uint32_t image, GError **error);

/* Once the orders are in the memory. */
void session_open(struct session *session);

/* Until the agent has answered for an API, or has had its time. */
enum agent_answer session_await_answer(const struct session *session, const struct process *process,
                                       enum gpu_api api);

/* Has the agent hand in its last figures, and go dormant. */
void session_finish(struct session *session, const struct process *process);
void session_free(struct session *session);
