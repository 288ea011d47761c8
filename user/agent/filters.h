/* Whether a thread's seccomp filters allow all that loading and running the agent does. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Of a thread that is stopped. An array of GBytes, or null if they can't be read. */
GPtrArray *filters_read(pid_t tid, GError **error);

/* Tries each in a child of bpfprof's, where no call is really made. */
bool filters_allow_agent(const GPtrArray *filters, GError **error);
