/* Under sudo, what bpfprof does on the user's behalf gets the user's rights and not root's. */
#pragma once

#include <stdbool.h>

/* Finds out who called sudo. Call once, before any of the others, and before any probe is in. */
void caller_identify(void);

/* Null unless bpfprof acts for another user than root. */
const char *caller_name(void);

/* For good: in the child that becomes the command. Sets errno on failure. */
bool caller_become(void);

/* For file access, between these two calls. */
void caller_begin_file_access(void);
void caller_end_file_access(void);
