/* Every layer reports a failure as a GError that holds a sentence for the user. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* Sets the error and yields false. */
#define FAIL(error, ...)                                                                           \
    (g_set_error(error, g_quark_from_static_string("bpfprof"), 0, __VA_ARGS__), false)
