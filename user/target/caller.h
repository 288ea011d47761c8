/* Under sudo, what bpfprof does on the user's behalf gets the user's rights and not root's. */
#pragma once

#include <stdbool.h>

/* For good: in the child that becomes the command. Sets errno on failure. */
bool caller_become(void);

/* For file access, between these two calls. */
void caller_begin_file_access(void);
void caller_end_file_access(void);
