/* The command line. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "report/call_tables.h"
#include "runtime/wishes.h"

#define EXIT_USAGE 2

struct options {
    const struct argp_child *groups; /* of options that the command takes */
    GArray *pids;
    char **command;
    const char *saved_profile;
    int64_t duration_ns, interval_ns; /* 0 for none */
    bool children, stacks, paused;
    struct view_options view;
    struct wishes wishes;
    GPtrArray *outputs; /* names, with their placeholders */
};

typedef struct options Options;
void options_clear(struct options *options);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Options, options_clear)

/* These exit on wrong usage, and after --help. */
void options_parse_profile(int argc, char **argv, struct options *options);
void options_parse_list(int argc, char **argv, struct options *options);
void options_parse_report(int argc, char **argv, struct options *options);

/* "10", "2.5s", "500ms", "5m"; more than zero. */
bool parse_duration(const char *text, int64_t *ns);
