/* Everything that goes to stderr. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* One line that starts with "bpfprof: ". Names in it stay text. */
G_GNUC_PRINTF(1, 2) void say(const char *format, ...);

/* Says nothing if it has said the same before. */
G_GNUC_PRINTF(1, 2) void say_once(const char *format, ...);

/* Says the error, and returns EXIT_FAILURE. */
int say_error(const GError *error);

/* Whether stderr is a terminal that bpfprof is in the foreground of. */
bool status_line_is_possible(void);

/* Keeps a line at the bottom of the terminal, below whatever else is printed. */
void status_line_show(const char *text);
void status_line_hide(void);
