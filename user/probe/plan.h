/* The probes that one object is to get. */
#pragma once

#include "map_layouts.h"
#include "target/symbols.h"

enum site_kind {
    SITE_CALL,
    SITE_FUNCTION,
    SITE_SCHEDULER,
    SITE_DEVICE_EVENT,
    SITE_LOADER_HOOK,
    SITE_KINDS,
};

struct site {
    enum site_kind kind;
    uint64_t address;
    union cookie cookie;
    struct code relies_on; /* the bytes that made this site right; it includes the site */
    bool may_be_throttled;
    struct device_path device_path;
};

/* A name has one number, however many functions have it. */
struct function {
    char *name;
    const struct object *object; /* the first that has it */
    uint16_t number;
    bool is_api, is_go;
    bool has_wall_time_only; /* with the agent, context switches are not watched for its sake */
    struct api_call call;
    struct function_traits traits;
};

struct catalog {
    GPtrArray *functions; /* by number */
    GHashTable *by_name;
    unsigned sites;  /* of APIs */
    GArray *actions; /* struct action */
    GHashTable *return_sites;
};

struct catalog *catalog_new(void);
void catalog_free(struct catalog *catalog);

struct function *catalog_find(const struct catalog *catalog, const char *name);

/* Or finds it. Null when the catalog is full. */
struct function *catalog_add(struct catalog *catalog, const char *name,
                             const struct object *object);
