#pragma once

#include <stdbool.h>

/* A new string: the C++ name, or a copy if it is not mangled. */
char *demangle(const char *name, bool with_parameters);
