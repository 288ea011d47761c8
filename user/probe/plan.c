#include "probe/plan.h"

static void free_function(void *function)
{
    g_free(((struct function *)function)->name);
    g_free(function);
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new(struct catalog, 1);

    *catalog = (struct catalog){
        .functions = g_ptr_array_new_with_free_func(free_function),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .actions = g_array_new(false, false, sizeof(struct action)),
        .return_sites = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_unref(catalog->by_name);
    g_hash_table_unref(catalog->return_sites);
    g_ptr_array_unref(catalog->functions);
    g_array_unref(catalog->actions);
    g_free(catalog);
}

struct function *catalog_find(const struct catalog *catalog, const char *name)
{
    return g_hash_table_lookup(catalog->by_name, name);
}

struct function *catalog_add(struct catalog *catalog, const char *name, const struct object *object)
{
    struct function *function = catalog_find(catalog, name);

    if (function || catalog->functions->len == MAX_FUNCTIONS)
        return function;
    function = g_new(struct function, 1);
    *function = (struct function){g_strdup(name), object, .number = catalog->functions->len};
    g_ptr_array_add(catalog->functions, function);
    g_hash_table_insert(catalog->by_name, function->name, function);
    return function;
}
