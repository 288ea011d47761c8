#include "probe/plan.h"

static void clear_function(void *function)
{
    g_free(((struct function *)function)->name);
}

struct catalog *catalog_new(void)
{
    struct catalog *catalog = g_new0(struct catalog, 1);

    catalog->functions = g_array_new(false, false, sizeof(struct function));
    g_array_set_clear_func(catalog->functions, clear_function);
    catalog->numbers = g_hash_table_new(g_str_hash, g_str_equal);
    catalog->actions = g_array_new(false, false, sizeof(struct action));
    return catalog;
}

void catalog_free(struct catalog *catalog)
{
    if (!catalog)
        return;
    g_hash_table_unref(catalog->numbers);
    g_array_unref(catalog->functions);
    g_array_unref(catalog->actions);
    g_free(catalog);
}

bool catalog_add_site(struct catalog *catalog, const char *name, const struct api_call *call,
                      uint64_t *cookie)
{
    void *number;

    if (catalog->sites == MAX_CALL_SITES)
        return false;
    if (!g_hash_table_lookup_extended(catalog->numbers, name, NULL, &number)) {
        if (catalog->functions->len == MAX_FUNCTIONS)
            return false;

        struct function function = {g_strdup(name), *call};

        number = GUINT_TO_POINTER(catalog->functions->len);
        g_array_append_val(catalog->functions, function);
        g_hash_table_insert(catalog->numbers, function.name, number);
    }
    *cookie = CALL_COOKIE(GPOINTER_TO_UINT(number), catalog->sites++);
    return true;
}
