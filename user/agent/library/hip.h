/* Asks HIP for a record of each command, and passes those on. The probes count its calls. */
#pragma once

#include "opencl_platform.h"

#define DOMAIN_OF_OPERATIONS 2
#define SOME_API_FUNCTION 1
#define RELAXED_CAPTURE 2
#define MOST_DEVICES 64
#define RECORDS_ARRIVE_MS 20
#define MOST_LATE_RECORDS (SHORT_LOG_SIZE / 4)

struct hip_record {
    u32 domain, kind, operation;
    u64 correlation, begin_ns, end_ns;
    int device;
    u64 queue;
    const char *kernel_name;
};

/* Up to 5.2. */
struct old_callbacks {
    void *take_id, *take_record;
};

static void *hip_library;
static bool hip_has_one_callback;

/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define CALL_HIP(name, type, ...) (((int(*) type)dlsym(hip_library, name))(__VA_ARGS__))

/*
 * Returns whether a command is to have a record. The launching thread asks as it makes one. Since
 * 6, any thread asks again before the record is given, so the answer stays yes after the stop.
 */
static bool accept_command(enum hip_operation operation, u64 correlation)
{
    struct agent_thread *thread = calling_thread();

    if (!enter_section(thread))
        return false;

    const bool has_stopped = session.memory->hip.stopped_ns;
    const bool accepts = session.memory->hip.wants_records || has_stopped;

    if (accepts && !has_stopped) {
        const u64 now_ns = read_clock(CLOCK_MONOTONIC);

        log_event(EVENT_ACCEPTED, thread->tid, operation, active_time(now_ns), now_ns, correlation,
                  NULL);
    }
    leave_section(thread);
    return accepts;
}

/* Nobody reads the log during the last wait, and the program may go on launching. */
static bool would_flood_log(u64 start_ns)
{
    const u64 stopped_ns = session.memory->hip.stopped_ns;

    return stopped_ns && start_ns > stopped_ns &&
           __sync_fetch_and_add(&session.late_records, 1) >= MOST_LATE_RECORDS;
}

static void pass_record(const struct hip_record *record, bool has_name)
{
    struct agent_thread *thread = calling_thread();

    if (!enter_section(thread))
        return;

    /* The records' clock also counts the time that the machine has slept. */
    const u64 slept_ns = session.slept_ns;
    const struct work work = {
        .key = {has_name ? keep_name((u64)record->kernel_name) : 0, .device = record->device + 1},
        .geometry.queue = record->queue};

    if (!would_flood_log(record->begin_ns - slept_ns))
        log_event(EVENT_RECORDED, 0, record->kind, record->begin_ns - slept_ns,
                  record->end_ns - slept_ns, record->correlation, &work);
    leave_section(thread);
}

/* With no data it is a question, to which 0 is yes. A pointer of 1 is a marker. */
static int on_activity(int domain, u32 operation, const struct hip_record *record)
{
    if (domain != DOMAIN_OF_OPERATIONS || operation > HIP_COPY)
        return -1;
    if (!record)
        return accept_command(operation, 0) ? 0 : -1;
    if ((u64)record >= PAGE_SIZE)
        pass_record(record, operation == HIP_DISPATCH);
    return 0;
}

static void on_old_id(u64 correlation)
{
    accept_command(HIP_ANY_OPERATION, correlation);
}

static void on_old_record(u32 operation UNUSED, const struct hip_record *record, void *data UNUSED)
{
    pass_record(record, false);
}

static void *on_old_api_call(void)
{
    return NULL;
}

static const void *callback_in_slot(void)
{
    const void *const *slot = (const void *const *)session.memory->hip.callback_slot;

    return hip_has_one_callback ? *slot : ((const struct old_callbacks *)slot)->take_record;
}

static const void *own_callback(void)
{
    return hip_has_one_callback ? (const void *)on_activity : (const void *)on_old_record;
}

static void switch_hip(bool on)
{
    if (hip_has_one_callback) {
        CALL_HIP("hipRegisterTracerCallback", (void *), on ? on_activity : NULL);
        return;
    }
    /* These stay, for commands under way. Only a callback for some API call turns on the clocks. */
    if (on) {
        CALL_HIP("hipInitActivityCallback", (void *, void *, void *), on_old_id, on_old_record,
                 NULL);
        CALL_HIP("hipRegisterActivityCallback", (u32, void *, void *), SOME_API_FUNCTION,
                 on_old_api_call, NULL);
    }
    for (u32 operation = HIP_DISPATCH; operation <= HIP_COPY; operation++)
        CALL_HIP("hipEnableActivityCallback", (u32, bool), operation, on);
    if (!on)
        CALL_HIP("hipRemoveActivityCallback", (u32), SOME_API_FUNCTION);
}

static enum agent_answer take_hip(void)
{
    const u64 since_boot_ns = read_clock(CLOCK_BOOTTIME);

    session.slept_ns = time_since(read_clock(CLOCK_MONOTONIC), since_boot_ns);
    session.late_records = 0;
    hip_library = pin_library(session.memory->hip.callback_slot);
    hip_has_one_callback = session.memory->hip.has_one_callback;
    if (!hip_library || !dlsym(hip_library, hip_has_one_callback ? "hipRegisterTracerCallback"
                                                                 : "hipInitActivityCallback"))
        return ANSWER_NO_LIBRARY;
    if (callback_in_slot() && callback_in_slot() != own_callback())
        return ANSWER_SLOT_IN_USE;
    switch_hip(true);
    session.has_hip = true;
    return ANSWER_TAKEN;
}

/* In recent versions hipDeviceSynchronize spoils any capture. In those a free waits as well. */
static void wait_for_device(int device)
{
    void *block;

    if (CALL_HIP("hipSetDevice", (int), device) != 0)
        return;
    if (!hip_has_one_callback)
        CALL_HIP("hipDeviceSynchronize", (void));
    else if (CALL_HIP("hipHostMalloc", (void **, size_t, u32), &block, 1, 0) == 0)
        CALL_HIP("hipHostFree", (void *), block);
}

/* Records come only when their batch is waited for. */
static void flush_hip(void)
{
    const u64 devices = session.has_hip ? session.memory->hip.devices_to_flush : 0;
    int mode = RELAXED_CAPTURE;

    if (!devices)
        return;
    /* In any other mode, an allocation would spoil a capture that another thread is making. */
    if (dlsym(hip_library, "hipThreadExchangeStreamCaptureMode"))
        CALL_HIP("hipThreadExchangeStreamCaptureMode", (int *), &mode);
    for (int device = 0; device < MOST_DEVICES; device++)
        if (devices >> device & 1)
            wait_for_device(device);
    sleep_ms(RECORDS_ARRIVE_MS);
}

static void let_go_of_hip(void)
{
    if (session.has_hip && callback_in_slot() != own_callback())
        session.memory->answers[API_HIP] = ANSWER_DISPLACED;
    else if (session.has_hip)
        switch_hip(false);
    session.has_hip = false;
}
