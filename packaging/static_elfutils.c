/*
 * The static libraries of elfutils 0.192, Debian 13's, call these and forget to hold them. Each
 * takes a struct that starts with the root of a glibc tree. Its lock is not needed, since no two
 * threads share a handle. They are weak and linked last, so that a mended release uses its own.
 */
#include <search.h>
#include <stdlib.h>

#define IF_MISSING __attribute__((weak))

IF_MISSING void eu_search_tree_init(void **root)
{
    *root = NULL;
}

IF_MISSING void eu_search_tree_fini(void **root, void (*free_key)(void *))
{
    tdestroy(*root, free_key);
    *root = NULL;
}

IF_MISSING void *eu_tsearch(const void *key, void **root, comparison_fn_t order)
{
    return tsearch(key, root, order);
}

IF_MISSING void *eu_tfind(const void *key, void **root, comparison_fn_t order)
{
    return tfind(key, root, order);
}

IF_MISSING void *eu_tdelete(const void *key, void **root, comparison_fn_t order)
{
    return tdelete(key, root, order);
}
