#pragma once

#include <stdbool.h>

bool is_mangled(const char *name);

/* A new string: the C++ or Rust name, or a copy if it is not mangled. */
char *demangle(const char *name, bool with_parameters);
