/* The probes that one object is to get. */
#pragma once

#include "map_layouts.h"
#include "target/symbols.h"

enum site_kind {
    SITE_CALL,
    SITE_SCHEDULER,
    SITE_DEVICE_EVENT,
    SITE_LOADER_HOOK,
    SITE_KINDS,
};

struct site {
    enum site_kind kind;
    uint64_t address;
    uint64_t cookie;
    struct code relies_on; /* the bytes that made this site right; it includes the site */
};

/* A function has one number, however many libraries export it. */
struct function {
    char *name;
    struct api_call call;
};

struct catalog {
    GArray *functions; /* struct function, by number */
    GHashTable *numbers;
    unsigned sites;
    GArray *actions; /* struct action */
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

/* Gives the cookie for one more site of a function. Fails when the catalog is full. */
bool catalog_add_site(struct catalog *catalog, const char *name, const struct api_call *call,
                      uint64_t *cookie);
