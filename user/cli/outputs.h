/* Where a command's results go. Files get the rights of the user who called sudo. */
#pragma once

#include <argp.h>

#include "report/call_tables.h"

/* This process's MPI or Slurm rank, or not measured. */
int64_t job_rank(void);

/* Takes the argument of -o. Exits if no format has its ending. */
void outputs_add(GPtrArray *names, char *name, const struct argp_state *state);

/* Fills in the names' placeholders, and checks that each file can be written. */
GPtrArray *outputs_prepare(const GPtrArray *names, int64_t pid, const char *host, GError **error);

/* These say what went wrong. One failed file does not stop the others. */
bool outputs_write(const GPtrArray *paths, const struct profile *profile);
bool print_summary(const struct profile *profile, const struct view_options *view);
bool print_text(const GString *text);

/* Of a saved or merged profile: writes the named files, or prints the summary if there are none. */
bool outputs_convert(const GPtrArray *names, const struct profile *profile,
                     const struct view_options *view);

/* Quietly, and not those that a run is added to, which it must be only once. */
void outputs_refresh(const GPtrArray *paths, const struct profile *profile);
