/* Options that several commands take. Each parser's input is the struct options. */
#pragma once

#include <argp.h>

#include "cli/options.h"

extern const struct argp probe_options, output_options;

/* Exits if it is no time. */
int64_t time_argument(const char *option, const char *argument, const struct argp_state *state);

/* Takes the argument of --top. Exits if it is no number of rows. */
guint rows_argument(const char *argument, const struct argp_state *state);
