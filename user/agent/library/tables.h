/*
 * The hash tables of the accounting core, in the shared memory. As in BPF, a lookup takes no lock,
 * and a removed row stays a row of its table, so a pointer to it is never wild.
 */
#pragma once

#include "session.h"

struct table {
    enum agent_table number;
    u32 key_size, value_size, capacity;
};

#define SUBROUTINE static inline
#define LOCAL_SUBROUTINE SUBROUTINE
#define TABLE(name, key_type, value_type, capacity)                                                \
    static const struct table name = {TABLE_##name, sizeof(key_type), sizeof(value_type), capacity}

static void empty_tables(void)
{
    session.memory->lines_used = 1;
    memset(session.tables, 0, sizeof(session.tables));
}

ALWAYS_INLINE struct agent_row *row_at(u32 line)
{
    return (struct agent_row *)((u8 *)session.memory->lines + (u64)line * AGENT_LINE_SIZE);
}

ALWAYS_INLINE void *value_in(const struct table *table, struct agent_row *row)
{
    return row->words + WORDS_OF(table->key_size);
}

ALWAYS_INLINE u64 word_of_key(const struct table *table, const void *key, u32 index)
{
    u64 word = 0;

    memcpy(&word, (const u64 *)key + index,
           at_most(table->key_size - index * sizeof(u64), sizeof(word)));
    return word;
}

/* No word waits for the one before it. */
ALWAYS_INLINE u32 *bucket_of(const struct table *table, const void *key)
{
    u64 hash = 0;

#pragma GCC unroll 16
    for (u32 i = 0; i < WORDS_OF(table->key_size); i++)
        hash += word_of_key(table, key, i) * (0x9e3779b97f4a7c15 + 0x5851f42d4c957f2eULL * i);
    hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15;
    return &session.memory->buckets[table->number][hash / (UINT64_MAX / AGENT_BUCKETS + 1)];
}

ALWAYS_INLINE bool is_same_key(const struct table *table, const u64 *words, const void *key)
{
    u64 difference = 0;

#pragma GCC unroll 16
    for (u32 i = 0; i < WORDS_OF(table->key_size); i++)
        difference |= words[i] ^ word_of_key(table, key, i);
    return !difference;
}

/* The link to the key's row, or the one that ends its chain. */
ALWAYS_INLINE u32 *link_from(u32 *link, const struct table *table, const void *key, u32 *line)
{
    while ((*line = __atomic_load_n(link, __ATOMIC_ACQUIRE)) &&
           !is_same_key(table, row_at(*line)->words, key))
        link = &row_at(*line)->next;
    return link;
}

static u32 new_line(const struct table *table)
{
    const u32 words = WORDS_OF(table->key_size) + WORDS_OF(table->value_size);
    const u32 lines =
        (sizeof(struct agent_row) + words * sizeof(u64) + AGENT_LINE_SIZE - 1) / AGENT_LINE_SIZE;
    u32 line = session.tables[table->number].first_free;

    if (line) {
        session.tables[table->number].first_free = row_at(line)->next_free;
        return line;
    }
    if (session.tables[table->number].rows == table->capacity ||
        session.memory->lines_used > AGENT_LINES - lines)
        return 0;
    line = __sync_fetch_and_add(&session.memory->lines_used, lines);
    if (line > AGENT_LINES - lines)
        return 0;
    session.tables[table->number].rows++;
    *row_at(line) = (struct agent_row){.lines = lines, .table = table->number};
    return line;
}

enum change {
    ONLY_FIND,
    ADD_IF_NEW,
    ADD_OR_KEEP,
    ADD_OR_REPLACE,
    REMOVE,
};

/* Returns the value, or null if nothing was found or done. A null value stands for zeroes. */
static void *change_row(const struct table *table, const void *key, const void *value,
                        enum change change)
{
    pthread_mutex_lock(&session.tables[table->number].lock);

    u32 line, *link = link_from(bucket_of(table, key), table, key, &line);
    const bool adds = !line && change != ONLY_FIND && change != REMOVE;

    if (adds)
        line = new_line(table);

    struct agent_row *row = line && (adds || change != ADD_IF_NEW) ? row_at(line) : NULL;

    if (row && (adds || change == ADD_OR_REPLACE)) {
        if (value)
            memcpy(value_in(table, row), value, table->value_size);
        else
            memset(value_in(table, row), 0, table->value_size);
    }
    if (row && adds) {
        row->next = 0;
        memcpy(row->words, key, table->key_size);
        row->is_live = true;
        __atomic_store_n(link, line, __ATOMIC_RELEASE);
    } else if (row && change == REMOVE) {
        *link = row->next;
        row->is_live = false;
        row->next_free = session.tables[table->number].first_free;
        session.tables[table->number].first_free = line;
    }
    pthread_mutex_unlock(&session.tables[table->number].lock);
    return row ? value_in(table, row) : NULL;
}

/* A row that is reused can lead a lookup into another chain, so a miss is checked under the lock.
 */
ALWAYS_INLINE void *find_row(const struct table *table, const void *key)
{
    u32 line, *bucket = bucket_of(table, key);

    if (link_from(bucket, table, key, &line) == bucket && !line)
        return NULL;
    return line ? value_in(table, row_at(line)) : change_row(table, key, NULL, ONLY_FIND);
}

ALWAYS_INLINE bool add_row(const struct table *table, const void *key, const void *value)
{
    return change_row(table, key, value, ADD_IF_NEW);
}

ALWAYS_INLINE bool set_row(const struct table *table, const void *key, const void *value)
{
    return change_row(table, key, value, ADD_OR_REPLACE);
}

ALWAYS_INLINE void remove_row(const struct table *table, const void *key)
{
    change_row(table, key, NULL, REMOVE);
}

ALWAYS_INLINE void *find_or_add(const struct table *table, const void *key, enum loss if_full)
{
    void *value = find_row(table, key) ?: change_row(table, key, NULL, ADD_OR_KEEP);

    if (!value)
        count_loss(if_full, 1);
    return value;
}

ALWAYS_INLINE void count_in_histogram(const void *table, const void *key, u32 bucket)
{
    struct histogram_row *row = find_or_add(table, key, LOST_HISTOGRAM_FULL);

    if (row)
        row->counts[bucket % HISTOGRAM_ROW_SIZE]++;
}
