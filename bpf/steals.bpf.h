/* The branches on which a scheduler learns whether a steal worked. */
#pragma once

#include "threads.bpf.h"

#define X86_ZERO_FLAG 0x40

SEC("uprobe")
int steal_branch(struct pt_regs *ctx)
{
    u64 cookie = bpf_get_attach_cookie(ctx);
    u8 outcome = COOKIE_OUTCOME(cookie, ctx->flags & X86_ZERO_FLAG);

    if (!counting || outcome == STEAL_UNDECIDED)
        return 0;

    struct live_thread *thread = current_thread();
    struct thread_totals *totals = thread ? observe_thread(thread, ctx->sp) : 0;

    if (!totals)
        return 0;
    if (outcome == STEAL_SUCCEEDED)
        totals->steals++;
    else
        totals->failed_steals++;
    return 0;
}
