/* What /proc tells of single threads. */
#pragma once

#include "target/process.h"

/* Of pid_t. */
GArray *list_threads(const struct process *process);

/* Null if the thread has gone. */
char *thread_file(const struct process *process, pid_t tid, const char *name);

/* In a line of a status file, which may be null. 0 if there is none. */
long last_number_of(const char *status, const char *field);

bool thread_is_alive(const struct process *process, pid_t tid);
