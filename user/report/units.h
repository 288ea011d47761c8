/* Figures and names as people read them. Each returns a new string. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* What was not measured is "-". */
char *format_count(int64_t count);
char *format_id(int64_t id);
char *format_time(int64_t ns);
char *format_bytes(int64_t bytes);
char *format_percent(int64_t part, int64_t whole);

char *format_ratio(double ratio);

/* "1 call", "1,024 calls" */
char *format_count_of(int64_t count, const char *one, const char *many);

/* Valid UTF-8 with control and formatting characters spelled out, so that it stays text. */
char *printable(const char *text);

/* As printable(), and cut to so many characters, of which the last is then an ellipsis. */
char *printable_start(const char *text, long length);

/* A plus sign marks a lower bound. Takes the text. */
char *at_least(char *figure, bool is_lower_bound);
