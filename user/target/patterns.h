/* [OBJECT:]GLOB, with which users name functions. */
#pragma once

#include "target/symbols.h"

struct pattern {
    char *text;
    char *object; /* null for any */
    const char *glob;
    const struct object *last_object;
    bool covers_last_object, has_matched, is_optional;
};

struct pattern *pattern_new(const char *text);
void pattern_free(struct pattern *pattern);

bool pattern_covers(const struct pattern *pattern, const struct object *object);

/* A symbol's names, each worked out when it is first needed. */
struct symbol_names {
    const char *mangled;
    char *plain, *full; /* without and with parameters */
};

typedef struct symbol_names SymbolNames;
void symbol_names_clear(struct symbol_names *names);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SymbolNames, symbol_names_clear)

const char *plain_name(struct symbol_names *names);
const char *full_name(struct symbol_names *names);

bool pattern_matches(const struct pattern *pattern, struct symbol_names *names);

/* Whether it covers the object and matches the names, which it remembers. */
bool pattern_takes(struct pattern *pattern, const struct object *object,
                   struct symbol_names *names);
bool patterns_take(const GPtrArray *patterns, const struct object *object,
                   struct symbol_names *names);

/* Says that it matches no function in the objects, and offers the nearest names. */
char *pattern_explain_miss(const struct pattern *pattern, GList *objects);
