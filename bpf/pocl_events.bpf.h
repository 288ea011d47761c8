/*
 * Device times from PoCL, whose drivers report each command's start and end on every queue.
 *
 * An event tells its queue, type and kernel. Sizes and the thread are known only from the call, so
 * calls leave them in line: an in-order queue with one submitter starts its commands as they were
 * sent, from any moment at which it was seen to be empty.
 */
#pragma once

#include "events.bpf.h"
#include "notices.bpf.h"
#include "object_names.bpf.h"
#include "registers.bpf.h"

#include "command_types.h"
#include "gpu/describe.h"
#include "gpu/program_events.h"

#define NOT_A_SERIAL 0x80000000
#define POCL_KERNEL_IN_COMMAND 16

struct place_in_line {
    u64 queue;
    u64 number;
};

TABLE(sent_work, struct place_in_line, struct work, 65536);
TABLE(running_work, struct address_key, struct timed_work, 16384);

/* At the call's entry, since the command may start before the call returns. */
__noinline int send_to_pocl(const struct work *work, struct gpu_object *queue)
{
    if (!work || !queue || is_throttled(SUBJECT_DEVICE_TIMES) || !queue->on_pocl ||
        !queue->in_order || !queue->in_step)
        return false;

    struct place_in_line place = {work->geometry.queue, queue->sent};
    struct work copy = *work;

    if (queue->submitter == SEVERAL_SUBMITTERS ||
        bpf_map_update_elem(&sent_work, &place, &copy, BPF_ANY)) {
        queue->in_step = false;
        return false;
    }
    queue->sent++;
    return true;
}

ALWAYS_INLINE void take_back_from_pocl(u64 handle)
{
    struct gpu_object *queue = known_object(handle);

    if (queue)
        bpf_map_delete_elem(&sent_work, &(struct place_in_line){handle, --queue->sent});
}

ALWAYS_INLINE void note_empty_queue(struct gpu_object *queue, u32 thread)
{
    /* Another thread may have sent more while this one waited. */
    if (queue->submitter && queue->submitter != thread + 1)
        return;
    queue->started = queue->sent;
    queue->in_step = true;
}

/* Replaces what the event told with all that the call did, if they agree. */
__noinline int match_with_call(struct work *work, struct gpu_object *queue)
{
    if (!work || !queue || !queue->in_step || !queue->in_order)
        return 0;

    struct place_in_line place = {work->geometry.queue, queue->started++};
    struct work *sent = bpf_map_lookup_elem(&sent_work, &place);
    bool any_direction = work->key.type == WORK_TRANSFER && work->key.id == TRANSFER_UNKNOWN;

    if (sent && sent->key.type == work->key.type && (sent->key.id == work->key.id || any_direction))
        *work = *sent;
    else
        queue->in_step = false;
    bpf_map_delete_elem(&sent_work, &place);
    return 0;
}

/* After its context, an event has its queue, its type and its command. */
ALWAYS_INLINE void start_pocl_command(u64 handle)
{
    struct {
        u64 context, queue;
        u32 type;
        u64 command;
    } fields;

    if (!read_target(&fields, sizeof(fields), pocl_context_field(handle)) ||
        !are_of_one_vendor(handle, fields.queue))
        return;

    u64 type = (u32)(fields.type - CL_COMMAND_NDRANGE_KERNEL), kernel = 0;

    FORGET_RANGE(type);
    if (type >= sizeof(transfer_of_command))
        return;
    if (type <= CL_COMMAND_TASK - CL_COMMAND_NDRANGE_KERNEL)
        kernel = read_word(fields.command + POCL_KERNEL_IN_COMMAND);

    u32 transfer = transfer_of_command[type];

    if (!transfer && !are_of_one_vendor(handle, kernel))
        return;

    struct address_key key = address_key(handle);
    struct timed_work *running = find_or_add(&running_work, &key, LOST_DEVICE_TIME_TABLE_FULL);
    struct gpu_object *queue = queue_object(fields.queue, API_OPENCL);

    if (!running || !queue)
        return;
    running->work = (struct work){.key = {.id = transfer - 1,
                                          .device = queue->device,
                                          .context = queue->context,
                                          .image = image,
                                          .type = WORK_TRANSFER},
                                  .geometry.queue = fields.queue};
    if (!transfer)
        identify_kernel(&running->work.key, kernel, WORK_CL_KERNEL);
    name_device_of(queue);
    match_with_call(&running->work, queue);
    running->start_ns = bpf_ktime_get_ns();
}

ALWAYS_INLINE void end_pocl_command(u64 handle)
{
    u64 now_ns = bpf_ktime_get_ns();
    struct address_key key = address_key(handle);
    struct timed_work *running = bpf_map_lookup_elem(&running_work, &key);

    if (!running)
        return;

    const u64 ns = now_ns - running->start_ns;
    const struct work_totals *totals =
        running->start_ns ? count_device_time(&running->work, ns, SOURCE_POCL,
                                              bpf_get_current_pid_tgid() | NOT_A_SERIAL)
                          : 0;

    if (totals)
        meter_hit(SUBJECT_DEVICE_TIMES, totals->timed[SOURCE_POCL].count,
                  totals->timed[SOURCE_POCL].sum_ns);
    if (totals && keeps_timeline)
        log_event(EVENT_RAN, running->work.tid, 0, active_time(now_ns) - ns, active_time(now_ns),
                  &running->work);
    bpf_map_delete_elem(&running_work, &key);
}

SEC("uprobe")
int device_event(struct pt_regs *ctx)
{
    const union cookie cookie = {bpf_get_attach_cookie(ctx)};
    const u64 event = value_at(ctx, cookie.place);

    if (!counting || is_throttled(SUBJECT_DEVICE_TIMES))
        return 0;
    if (cookie.enters)
        start_pocl_command(event);
    else
        end_pocl_command(event);
    return 0;
}
