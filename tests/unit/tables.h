/* The BPF side's tables, for the cores that are compiled for both sides. */
#pragma once

#include <glib.h>

#include "int_types.h"
#include "losses.h"

struct table {
    size_t key_size, value_size;
    GHashTable *rows;
};

#define SUBROUTINE static
#define TABLE(name, key_type, value_type, capacity)                                                \
    static struct table name = {sizeof(key_type), sizeof(value_type), NULL}

static u64 lost[LOSS_CAUSES];

static inline GHashTable *rows_of(struct table *table)
{
    if (!table->rows)
        table->rows = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                            (GDestroyNotify)g_bytes_unref, g_free);
    return table->rows;
}

static inline void *find_row(struct table *table, const void *key)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, table->key_size);

    return g_hash_table_lookup(rows_of(table), bytes);
}

static inline bool add_row(struct table *table, const void *key, const void *value)
{
    return !find_row(table, key) &&
           g_hash_table_insert(rows_of(table), g_bytes_new(key, table->key_size),
                               g_memdup2(value, table->value_size));
}

static inline void *find_or_add(struct table *table, const void *key, enum loss if_full)
{
    g_autofree void *zeroes = g_malloc0(table->value_size);

    add_row(table, key, zeroes);
    return find_row(table, key);
}

static inline void remove_row(struct table *table, const void *key)
{
    g_autoptr(GBytes) bytes = g_bytes_new(key, table->key_size);

    g_hash_table_remove(rows_of(table), bytes);
}

static inline void count_loss(enum loss cause, u64 count)
{
    lost[cause] += count;
}
