/* Writing JSON as it comes, with no tree in between. */
#pragma once

#include "profile/profile.h"

#define FORMAT_NAME "bpfprof"

/* In ASCII, so no name can hold a terminal's control codes, and with no <, so none can end a
 * script. */
void json_append_string(GString *out, const char *text);

/* Null if it was not measured. */
void json_append_figure(GString *out, int64_t figure);
void json_append_ratio(GString *out, double ratio);
void json_append_numbers(GString *out, const GArray *numbers);

/* A comma, unless this is the first item of its list or object. */
void json_begin_item(GString *out);
