/* The kernel's side of gpu/platform.h, as far as it concerns no vendor. */
#pragma once

#include "threads.bpf.h"

#include "gpu/platform.h"

struct gpu_state gpu;

struct {
    __uint(type, BPF_MAP_TYPE_LPM_TRIE);
    __uint(map_flags, BPF_F_NO_PREALLOC);
    __uint(max_entries, 1048576);
    __type(key, struct block_key);
    __type(value, u32);
} allocated_blocks SEC(".maps");

ALWAYS_INLINE const u32 *side_of_block_holding(u64 address)
{
    struct block_key key = block_key(address, 0, image);

    return bpf_map_lookup_elem(&allocated_blocks, &key);
}

ALWAYS_INLINE bool is_on_heap_or_stack(u64 address)
{
    struct task_struct *task = bpf_get_current_task_btf();
    struct live_thread *thread = known_thread(task);

    return (address >= task->mm->start_brk && address < task->mm->brk) ||
           (thread && stack_top_of(thread, address));
}

ALWAYS_INLINE long read_text(void *into, u32 size, u64 address)
{
    return bpf_probe_read_user_str(into, size, (const void *)address);
}

ALWAYS_INLINE void save_registers(struct entry_registers *registers, const struct pt_regs *ctx)
{
    *registers =
        (struct entry_registers){{ctx->di, ctx->si, ctx->dx, ctx->cx, ctx->r8, ctx->r9},
                                 ctx->sp,
                                 {ctx->bx, ctx->bp, ctx->r12, ctx->r13, ctx->r14, ctx->r15}};
}
