/*
 * Tells user space when the target maps new code, by exec or through the dynamic loader. A command
 * that bpfprof started is also held until the probes are in, so that no call is missed.
 */
#pragma once

#include "target.bpf.h"

#define SIGCONT 18
#define SIGSTOP 19
#define DT_GNU_HASH 0x6ffffef5
#define MAX_LIBRARIES 1024
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_HASH_CHAIN 32

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 65536);
} mapping_events SEC(".maps");

TABLE(libraries_seen, struct address_key, bool, 4096);

/* GNU hashes of the symbols that mark a runtime; 0 ends the list. */
const volatile u32 runtime_markers[MAX_RUNTIME_MARKERS];

volatile bool may_hold;

/* The public parts of the loader's lists, from <link.h>. */
struct loader_state {
    u64 version, first_library, breakpoint;
    u32 changing;
};

struct loaded_library {
    u64 bias, name, dynamic, next;
};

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

/* Says yes when it can't tell, as when a page of the table is not resident. */
__noinline int may_export(u64 table, u32 hash)
{
    struct {
        u32 buckets, first_symbol, filter_words, filter_shift;
    } header;
    u64 filter = table + sizeof(header), word;
    u32 symbol, link;

    if (!read_target(&header, sizeof(header), table) ||
        !read_target(&word, sizeof(word), filter + hash / 64 % header.filter_words * sizeof(word)))
        return true;
    if (!(word >> hash % 64 & word >> (hash >> header.filter_shift) % 64 & 1))
        return false;

    u64 buckets = filter + header.filter_words * sizeof(word);
    u64 chains = buckets + header.buckets * sizeof(symbol);

    if (!read_target(&symbol, sizeof(symbol), buckets + hash % header.buckets * sizeof(symbol)))
        return true;
    if (symbol < header.first_symbol)
        return false;
    for (u64 i = 0; i < MAX_HASH_CHAIN; i++) {
        u64 index = symbol - header.first_symbol + i;

        if (!read_target(&link, sizeof(link), chains + index * sizeof(link)) ||
            (link | 1) == (hash | 1))
            return true;
        if (link & 1)
            return false;
    }
    return true;
}

__noinline int is_new_runtime(u64 dynamic, u64 bias)
{
    struct address_key key = address_key(dynamic);
    bool seen = true;

    if (bpf_map_lookup_elem(&libraries_seen, &key))
        return false;
    bpf_map_update_elem(&libraries_seen, &key, &seen, BPF_ANY);

    u64 table = gnu_hash_table(dynamic, bias);

    for (u32 i = 0; i < MAX_RUNTIME_MARKERS && runtime_markers[i]; i++)
        if (may_export(table, runtime_markers[i]))
            return true;
    return false;
}

__noinline int has_new_runtime(u64 first_library)
{
    struct loaded_library library = {.next = first_library};
    int found = 0;

    for (u32 i = 0; i < MAX_LIBRARIES && library.next; i++) {
        if (!read_target(&library, sizeof(library), library.next))
            break;
        found |= is_new_runtime(library.dynamic, library.bias);
    }
    return found;
}

ALWAYS_INLINE void announce_new_code(struct task_struct *task, bool by_loader, bool hold)
{
    /* Reserved first: a hold that user space never heard of would never end. */
    struct mapping_event *event = bpf_ringbuf_reserve(&mapping_events, sizeof(*event), 0);

    if (!event)
        return;
    event->image = image;
    event->by_loader = by_loader;
    /* Stop only a process that the kernel would wake if bpfprof died. */
    event->held = hold && may_hold && task->group_leader->pdeath_signal == SIGCONT &&
                  bpf_send_signal(SIGSTOP) == 0;
    bpf_ringbuf_submit(event, 0);
}

/* On the loader's debugger hook. */
SEC("uprobe")
int loader_hook(struct pt_regs *ctx)
{
    struct task_struct *task = bpf_get_current_task_btf();
    s64 distance = (union cookie){bpf_get_attach_cookie(ctx)}.distance;
    struct loader_state state = {0};

    if (distance)
        read_target(&state, sizeof(state), ctx->ip + distance);
    if (state.changing || !is_target(task))
        return 0;

    /* A stop makes epoll_wait fail with EINTR in other threads, so it needs a good reason. */
    bool hold = may_hold && (has_new_runtime(state.first_library) || task->signal->nr_threads == 1);

    announce_new_code(task, true, hold);
    return 0;
}

SEC("tp_btf/sched_process_exec")
int process_exec(void *ctx __attribute__((unused)))
{
    struct task_struct *task = bpf_get_current_task_btf();

    if (is_target(task)) {
        image++;
        announce_new_code(task, false, true);
    }
    return 0;
}
