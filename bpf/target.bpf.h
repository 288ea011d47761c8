/* Which process is the target, and how its memory is read. */
#pragma once

#include "tables.bpf.h"

#define PAGE_SIZE 4096
#define MAX_PID_NAMESPACE_LEVEL 32

/* Ids are those of bpfprof's own PID namespace, as the user sees them. */
const volatile u32 pid_namespace;
const volatile u32 target_pid;

/* A command that bpfprof started has no past that the probes missed. */
const volatile bool from_start;

/* From then on its pid may be another process's. */
u64 target_ended_ns;

/* Counts the target's execs: an address means nothing outside its image. */
u32 image;

ALWAYS_INLINE struct address_key address_key(u64 address)
{
    return (struct address_key){address, image};
}

ALWAYS_INLINE struct upid *id_at_level(struct pid *pid, u64 level)
{
    return (struct upid *)((char *)pid + bpf_core_field_offset(pid->numbers) +
                           level * bpf_core_type_size(struct upid));
}

/* 0 if the task is outside the namespace. */
static __noinline u32 visible_id(struct task_struct *task)
{
    struct pid *pid = BPF_CORE_READ(task, thread_pid);
    u32 deepest = BPF_CORE_READ(pid, level);

    for (u64 level = 0; level <= MAX_PID_NAMESPACE_LEVEL && level <= deepest; level++) {
        struct upid *id = id_at_level(pid, level);

        if (BPF_CORE_READ(id, ns, ns.inum) == pid_namespace)
            return BPF_CORE_READ(id, nr);
    }
    return 0;
}

ALWAYS_INLINE bool is_target(struct task_struct *task)
{
    return visible_id(task->group_leader) == target_pid &&
           (!target_ended_ns || task->group_leader->start_time < target_ended_ns);
}

ALWAYS_INLINE bool read_target(void *into, u32 size, u64 address)
{
    return bpf_probe_read_user(into, size, (const void *)address) == 0;
}

/* 0 where nothing is mapped or resident. */
ALWAYS_INLINE u64 read_word(u64 address)
{
    u64 word;

    read_target(&word, sizeof(word), address);
    return word;
}
