/* Counts the calls that findings are made from. */
#pragma once

#include "gpu/arguments.h"

#define HIP_ERROR_NOT_READY 600
#define SEVERAL_SUBMITTERS (~0U)

TABLE(evidence, struct evidence_key, u64, 65536);

SUBROUTINE int count_evidence(u32 thread, u32 kind, u32 function, int status)
{
    struct evidence_key key = {thread, kind, function, status};
    u64 *count = is_paused() ? 0 : find_or_add(&evidence, &key, LOST_EVIDENCE_TABLE_FULL);

    if (count)
        ++*count;
    return 0;
}

ALWAYS_INLINE bool has_failed(const struct api_call *call, u64 result)
{
    if (call->result == RESULT_STATUS)
        return (u32)result;
    return call->result == RESULT_POINTER && !result;
}

/* The command is null for a call without a role. */
ALWAYS_INLINE void note_failure(const struct api_call *call, const struct call_key *key, u64 result,
                                const struct command *command)
{
    int status = (int)result;

    /* "Not ready" is an answer to a query. */
    if (!has_failed(call, result) || (call->api == API_HIP && status == HIP_ERROR_NOT_READY))
        return;
    if (call->result == RESULT_POINTER && command)
        status = (int)read_half_word(ARGUMENT(command, error));
    count_evidence(key->thread, EVIDENCE_FAILED_CALL, key->function, status);
}

/* Keeps 0, one thread's serial plus 1, or SEVERAL_SUBMITTERS. Returns whether it is the one. */
ALWAYS_INLINE bool note_submitter(u32 *submitter, u32 thread)
{
    u32 before = *submitter ?: __sync_val_compare_and_swap(submitter, 0, thread + 1);

    if (!before || before == thread + 1)
        return true;
    if (before != SEVERAL_SUBMITTERS)
        *submitter = SEVERAL_SUBMITTERS;
    return false;
}
