/* How long commands ran on the device, from the two places where that shows without any help. */
#pragma once

#include "arguments.bpf.h"
#include "kernel_names.bpf.h"

#define CL_PROFILING_COMMAND_START 0x1282
#define CL_PROFILING_COMMAND_END 0x1283
#define CL_COMMAND_NDRANGE_KERNEL 0x11f0
#define CL_COMMAND_TASK 0x11f1
#define CL_COMMAND_SVM_MAP 0x120c
#define POCL_KERNEL_IN_COMMAND 16

struct timed_event {
    struct device_key row;
    u64 start_ns;
    u64 end_ns;
    u32 extra_references;
    bool counted;
};

TABLE(device_times, struct device_key, struct device_totals, 131072);
TABLE(program_events, struct address_key, struct timed_event, 65536);
TABLE(running_events, struct address_key, struct timed_event, 16384);

/* By OpenCL command type, from the first kernel's on; 0 for what is no transfer. */
#define COMMAND(type, kind) [(type)-CL_COMMAND_NDRANGE_KERNEL] = (TRANSFER_##kind + 1)
static const u8 transfer_of_command[] = {
    COMMAND(0x11f3, READ),    COMMAND(0x11f4, WRITE), COMMAND(0x11f5, COPY),
    COMMAND(0x11f6, READ),    COMMAND(0x11f7, WRITE), COMMAND(0x11f8, COPY),
    COMMAND(0x11f9, COPY),    COMMAND(0x11fa, COPY),  COMMAND(0x11fb, MAP),
    COMMAND(0x11fc, MAP),     COMMAND(0x1201, READ),  COMMAND(0x1202, WRITE),
    COMMAND(0x1203, COPY),    COMMAND(0x1207, FILL),  COMMAND(0x1208, FILL),
    COMMAND(0x120a, UNKNOWN), COMMAND(0x120b, FILL),  COMMAND(CL_COMMAND_SVM_MAP, MAP),
};

ALWAYS_INLINE struct device_key kernel_row(u64 handle, u64 hash, enum device_time_source source)
{
    return (struct device_key){.id = hash ?: handle,
                               .row = hash ? DEVICE_ROW_NAMED_KERNEL : DEVICE_ROW_KERNEL,
                               .source = source};
}

ALWAYS_INLINE struct device_key transfer_row(u64 kind, enum device_time_source source)
{
    return (struct device_key){.id = kind, .row = DEVICE_ROW_TRANSFER, .source = source};
}

ALWAYS_INLINE void count_device_time(const struct timed_event *event)
{
    struct device_key key = event->row;

    /* Only so that threads don't share a row. */
    key.thread = bpf_get_current_pid_tgid();

    struct device_totals *totals = find_or_add(&device_times, &key, LOST_DEVICE_TIME_TABLE_FULL);

    if (!totals)
        return;
    totals->commands++;
    totals->ns += event->end_ns - event->start_ns;
}

ALWAYS_INLINE void track_event(void *table, u64 handle, const struct timed_event *event)
{
    struct address_key key = address_key(handle);

    if (bpf_map_update_elem(table, &key, event, BPF_ANY))
        count_loss(LOST_DEVICE_TIME_TABLE_FULL, 1);
}

/*
 * The program's own questions. An event is followed from the command that returns it to its last
 * release, so that a later event at the same address is not taken for it.
 */

__noinline int follow_program_event(u64 handle, const struct device_key *row)
{
    if (row)
        track_event(&program_events, handle, &(struct timed_event){.row = *row});
    return 0;
}

__noinline int count_event_reference(u64 handle, int change)
{
    struct address_key key = address_key(handle);
    struct timed_event *event = bpf_map_lookup_elem(&program_events, &key);

    if (event && (int)__sync_fetch_and_add(&event->extra_references, change) + change < 0)
        bpf_map_delete_elem(&program_events, &key);
    return 0;
}

__noinline int note_event_time(u64 handle, u32 question, u64 answer_address)
{
    struct address_key key = address_key(handle);
    struct timed_event *event = bpf_map_lookup_elem(&program_events, &key);

    if (!event || event->counted || !answer_address)
        return 0;
    if (question == CL_PROFILING_COMMAND_START)
        event->start_ns = read_word(answer_address);
    else if (question == CL_PROFILING_COMMAND_END)
        event->end_ns = read_word(answer_address);
    if (event->start_ns && event->end_ns >= event->start_ns) {
        event->counted = true;
        count_device_time(event);
    }
    return 0;
}

/*
 * PoCL's own reports, which it makes on every queue. Its event has, in a row: its context and its
 * queue, which start with the same dispatch table as the event; its type; and its command.
 */

struct pocl_event_fields {
    u64 context, queue;
    u32 type;
    u64 command;
};

u64 last_pocl_event_offset;

__noinline int read_pocl_event_at(u64 event, u64 offset, struct pocl_event_fields *fields)
{
    u64 dispatch = read_word(event);

    return fields && dispatch && read_target(fields, sizeof(*fields), event + offset) &&
           read_word(fields->context) == dispatch && read_word(fields->queue) == dispatch;
}

ALWAYS_INLINE bool read_pocl_event(u64 event, struct pocl_event_fields *fields)
{
    if (last_pocl_event_offset && read_pocl_event_at(event, last_pocl_event_offset, fields))
        return true;
    for (u64 offset = sizeof(u64); offset < OBJECT_WORDS * sizeof(u64); offset += sizeof(u64)) {
        if (read_pocl_event_at(event, offset, fields)) {
            last_pocl_event_offset = offset;
            return true;
        }
    }
    return false;
}

ALWAYS_INLINE void start_pocl_command(u64 handle)
{
    struct pocl_event_fields fields = {0};
    struct timed_event event = {0};

    if (!read_pocl_event(handle, &fields))
        return;

    u64 type = (u32)(fields.type - CL_COMMAND_NDRANGE_KERNEL);

    FORGET_RANGE(type);
    if (type >= sizeof(transfer_of_command))
        return;
    if (transfer_of_command[type]) {
        event.row = transfer_row(transfer_of_command[type] - 1, SOURCE_POCL);
    } else if (fields.type == CL_COMMAND_NDRANGE_KERNEL || fields.type == CL_COMMAND_TASK) {
        u64 kernel = read_word(fields.command + POCL_KERNEL_IN_COMMAND);

        if (read_word(kernel) != read_word(handle))
            return;
        event.row = kernel_row(kernel, name_of_handle(kernel, HANDLE_CL_KERNEL), SOURCE_POCL);
    } else {
        return;
    }
    event.start_ns = bpf_ktime_get_ns();
    track_event(&running_events, handle, &event);
}

ALWAYS_INLINE void end_pocl_command(u64 handle)
{
    u64 now_ns = bpf_ktime_get_ns();
    struct address_key key = address_key(handle);
    struct timed_event *event = bpf_map_lookup_elem(&running_events, &key);

    if (!event)
        return;
    event->end_ns = now_ns;
    count_device_time(event);
    bpf_map_delete_elem(&running_events, &key);
}

SEC("uprobe")
int device_event(struct pt_regs *ctx)
{
    struct entry_registers registers = entry_registers(ctx);
    u64 cookie = bpf_get_attach_cookie(ctx);
    u64 handle = argument(&registers, COOKIE_EVENT_SLOT(cookie));

    if (!counting)
        return 0;
    if (COOKIE_EVENT_CHANGE(cookie) == EVENT_STARTS)
        start_pocl_command(handle);
    else
        end_pocl_command(handle);
    return 0;
}
