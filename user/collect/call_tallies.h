/* What the files that collect calls, their trees and their ticks share. */
#pragma once

#include "collect/collection.h"
#include "profile/statistics.h"

#define ALL_THREADS UINT32_MAX

struct tally {
    uint64_t key; /* the thread and the function; first, for g_int64_hash */
    struct call_stats stats;
    uint64_t open_calls;
    GArray *buckets;
};

struct tallies {
    struct collection *collection;
    GHashTable *functions; /* struct tally */
    GHashTable *paths;
};

struct tally *tally_of(const struct tallies *tallies, uint32_t thread, uint16_t function);
void tally_calls(const struct tallies *tallies, uint32_t thread, uint16_t function,
                 const struct call_stats *stats, uint64_t open_calls);

GHashTable *paths_new(void);
void tally_path(const struct tallies *tallies, struct path_key key,
                const struct path_totals *totals);

/* In this order. */
void tally_paths(const struct tallies *tallies);
void tally_open_calls(const struct tallies *tallies);
void collect_trees(const struct tallies *tallies);
void collect_ticks(const struct tallies *tallies);

struct time_figures describe_time(const struct call_time *time, const struct function *function);
