/*
 * Which thread a runtime's structure belongs to. A victim may never have hit a probe, so the answer
 * is looked for in the thread-local storage of every thread.
 */
#pragma once

#include "target.bpf.h"

#define THREADS_IN_BATCH 64
#define MAX_BATCHES 64
#define MAX_OWNER_WORDS 512
#define MAX_INNER_WORDS 64
#define NEAR_STACK_TOP 65536

struct owner {
    u64 task; /* the kernel's; it may have ended since */
    u64 slot;
};

struct {
    __uint(type, BPF_MAP_TYPE_LRU_HASH);
    __uint(max_entries, 4096);
    __type(key, u64);
    __type(value, struct owner);
} owners SEC(".maps");

__noinline int slot_holds(const struct owner_rule *rule, u64 slot, u64 word)
{
    u64 content = read_word(slot);

    if (!rule || !rule->inner_words || !content)
        return content == word;
    if (rule->inner_is_on_stack && slot - content > NEAR_STACK_TOP)
        return false;
    for (u64 i = 0; i < MAX_INNER_WORDS && i < rule->inner_words; i++)
        if (read_word(content + (rule->first_inner_word + i) * sizeof(word)) == word)
            return true;
    return false;
}

ALWAYS_INLINE u64 first_slot(const struct owner_rule *rule, u64 task)
{
    return BPF_CORE_READ((struct task_struct *)task, thread.fsbase) +
           rule->first_word * (s64)sizeof(u64);
}

/* 0 if there is none. */
__noinline u64 find_slot(const struct owner_rule *rule, u64 task, u64 word)
{
    if (!rule)
        return 0;

    u64 first = first_slot(rule, task);

    for (s64 i = 0; i < MAX_OWNER_WORDS && i < rule->words; i++)
        if (slot_holds(rule, first + i * sizeof(word), word))
            return first + i * sizeof(word);
    return 0;
}

struct thread_search {
    u64 head, node;
    struct owner owner;
};

/* Returns whether there are more. In batches, since the verifier walks every turn of a loop. */
__noinline int search_some_threads(const struct owner_rule *rule, u64 word,
                                   struct thread_search *search)
{
    for (u32 i = 0; search && i < THREADS_IN_BATCH; i++) {
        const struct list_head *node = (const struct list_head *)search->node;

        search->node = (u64)BPF_CORE_READ(node, next);
        if (!search->node || search->node == search->head)
            return false;
        search->owner.task =
            search->node - bpf_core_field_offset(((struct task_struct *)0)->thread_node);
        search->owner.slot = find_slot(rule, search->owner.task, word);
        if (search->owner.slot)
            return false;
    }
    return true;
}

/* Returns the kernel's task, or 0. */
ALWAYS_INLINE u64 search_threads(const struct owner_rule *rule, u64 word)
{
    struct signal_struct *process = BPF_CORE_READ(bpf_get_current_task_btf(), signal);
    const u64 head = (u64)process + bpf_core_field_offset(process->thread_head);
    struct thread_search search = {head, head, {0}};

    for (u32 i = 0; i < MAX_BATCHES && search_some_threads(rule, word, &search); i++)
        continue;
    if (!search.owner.slot)
        return 0;
    bpf_map_update_elem(&owners, &word, &search.owner, BPF_ANY);
    return search.owner.task;
}

/* A thread id, or 0. */
__noinline u32 owner_of(const struct owner_rule *rule, u64 word)
{
    const struct owner *known = word ? bpf_map_lookup_elem(&owners, &word) : 0;
    struct task_struct *task = known ? (struct task_struct *)known->task : 0;

    if (!rule || !word)
        return 0;
    if (!known || BPF_CORE_READ(task, mm) != BPF_CORE_READ(bpf_get_current_task_btf(), mm) ||
        known->slot - first_slot(rule, known->task) >= rule->words * sizeof(word) ||
        !slot_holds(rule, known->slot, word))
        task = (struct task_struct *)search_threads(rule, word);
    return task ? visible_id(task) : 0;
}
