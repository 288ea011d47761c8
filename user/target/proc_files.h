/* What /proc tells of a process and its threads. All is read through descriptors of its folders, so
 * that a reused pid can't lead to another process. */
#pragma once

#include "target/process.h"

/* These two give null if it has gone. */
char *read_proc_file(const struct process *process, const char *name, GError **error);
char *thread_file(const struct process *process, pid_t tid, const char *name);

/* Of pid_t, the oldest first. */
GArray *list_threads(const struct process *process);

/* From a status file, which may be null. A new string, empty if there is no such field. */
char *field_of(const char *status, const char *name);
char *status_field(const struct process *process, const char *name);

/* 0 if the field has none. */
long last_number_of(const char *status, const char *name);

bool thread_is_alive(const struct process *process, pid_t tid);
