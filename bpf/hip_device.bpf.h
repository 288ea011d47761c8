/* Reads a thread's current device from HIP's own variable, in the builds where that was found. */
#pragma once

#include "threads.bpf.h"

/* By site. */
struct device_path device_paths[MAX_DEVICE_PATHS];

__noinline int read_current_device(struct live_thread *thread, u32 site, u64 ip)
{
    FORGET_RANGE(site);

    const struct device_path *path = &device_paths[site % MAX_DEVICE_PATHS];
    u64 device;
    u32 id = 0;

    if (!thread || site >= MAX_DEVICE_PATHS || !path->to_offset)
        return 0;

    const u64 offset = read_word(ip + path->to_offset);
    const u64 pointer = bpf_get_current_task_btf()->thread.fsbase + offset + path->to_pointer;
    /* The pointer is null until the thread's first call, which gives it the first device. */
    const bool is_known = offset && read_target(&device, sizeof(device), pointer) &&
                          (!device || read_target(&id, sizeof(id), device + path->to_id));

    thread->history.device = is_known ? id + 1 : 0;
    return 0;
}
