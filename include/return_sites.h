/* The probes after calls whose callees jump to other code. Each is throttled by itself. */
#pragma once

#include "cookies.h"

#define MAX_RETURN_SITES 16384
#define FIRST_RETURN_SITE (NO_SUBJECT + 1)
#define ALL_SUBJECTS (FIRST_RETURN_SITE + MAX_RETURN_SITES)

ALWAYS_INLINE bool is_return_site(u32 subject)
{
    return subject == SUBJECT_RETURN_SITE || subject >= FIRST_RETURN_SITE;
}
