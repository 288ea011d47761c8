/* Whether a library in the target's memory exports a symbol that marks a runtime. */
#pragma once

#include "target.bpf.h"

#define DT_GNU_HASH 0x6ffffef5
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_HASH_CHAIN 32

/* GNU hashes of those symbols; 0 ends the list. */
const volatile u32 runtime_markers[MAX_RUNTIME_MARKERS];

__noinline u64 gnu_hash_table(u64 dynamic, u64 bias)
{
    for (u64 i = 0; i < MAX_DYNAMIC_ENTRIES; i++) {
        struct {
            u64 tag, value;
        } entry;

        if (!read_target(&entry, sizeof(entry), dynamic + i * sizeof(entry)) || !entry.tag)
            break;
        /* The loader relocates the entry only where the section is writable. */
        if (entry.tag == DT_GNU_HASH)
            return entry.value < bias ? entry.value + bias : entry.value;
    }
    return 0;
}

/* It can't tell when, for one, a page of the table is not resident. */
enum answer {
    NO,
    CANT_TELL,
    YES
};

__noinline int may_export(u64 table, u32 hash)
{
    struct {
        u32 buckets, first_symbol, filter_words, filter_shift;
    } header;
    u64 filter = table + sizeof(header), word;
    u32 symbol, link;

    if (!read_target(&header, sizeof(header), table) ||
        !read_target(&word, sizeof(word), filter + hash / 64 % header.filter_words * sizeof(word)))
        return CANT_TELL;
    if (!(word >> hash % 64 & word >> (hash >> header.filter_shift) % 64 & 1))
        return NO;

    u64 buckets = filter + header.filter_words * sizeof(word);
    u64 chains = buckets + header.buckets * sizeof(symbol);

    if (!read_target(&symbol, sizeof(symbol), buckets + hash % header.buckets * sizeof(symbol)))
        return CANT_TELL;
    if (symbol < header.first_symbol)
        return NO;
    for (u64 i = 0; i < MAX_HASH_CHAIN; i++) {
        u64 index = symbol - header.first_symbol + i;

        if (!read_target(&link, sizeof(link), chains + index * sizeof(link)))
            return CANT_TELL;
        if ((link | 1) == (hash | 1))
            return YES;
        if (link & 1)
            return NO;
    }
    return CANT_TELL;
}

__noinline int may_hold_runtime(u64 dynamic, u64 bias)
{
    u64 table = gnu_hash_table(dynamic, bias);
    int answers = NO;

    for (u32 i = 0; i < MAX_RUNTIME_MARKERS && runtime_markers[i]; i++)
        answers |= may_export(table, runtime_markers[i]);
    return answers & YES ?: answers;
}
