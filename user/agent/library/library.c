/*
 * The agent: a library that runs in the target. Like the BPF side, it is one unit built from a file
 * for each concern, so that the accounting core is inlined over its tables.
 */
#include <fcntl.h>
#include <linux/futex.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

#include "hip.h"
#include "opencl_calls.h"

#define HARVEST_INTERVAL_NS 100000000
#define SILENT_INTERVALS 50
#define HEARTBEAT_WAIT_MS 500
#define ANSWER_WAIT_MS 3000

/* From the linker. */
extern const ElfW(Ehdr) own_header __asm__("__ehdr_start") __attribute__((visibility("hidden")));

static void go_dormant(enum agent_ending ending)
{
    struct agent_memory *memory = session.memory;

    if (!session.is_exiting)
        let_go_of_hip();
    session.has_opencl = false;
    end_sections();
    if (!session.is_exiting) {
        sweep_batches(true);
        retire_idle_twins();
    }
    __atomic_store_n(&memory->ending, ending, __ATOMIC_RELEASE);
    session.memory = NULL;
    munmap(memory, sizeof(*memory));
}

/* Counts its own intervals, so that a frozen machine or container is not taken for a dead bpfprof.
 */
static void *serve(void *shared)
{
    volatile struct agent_memory *memory = shared;
    u64 heartbeat = 0;

    prctl(PR_SET_NAME, "bpfprof-agent");
    for (int silent = 0; !memory->must_finish && silent < SILENT_INTERVALS; silent++) {
        syscall(SYS_futex, &memory->must_finish, FUTEX_WAIT, 0,
                &(struct timespec){.tv_nsec = HARVEST_INTERVAL_NS});
        if (heartbeat != memory->heartbeat)
            silent = 0;
        heartbeat = memory->heartbeat;
        pthread_mutex_lock(&session.lock);
        if (!session.is_exiting)
            harvest_all(true);
        pthread_mutex_unlock(&session.lock);
    }
    pthread_mutex_lock(&session.lock);
    if (memory->must_finish && !session.is_exiting) {
        flush_hip();
        harvest_all(true);
    }
    go_dormant(memory->must_finish ? AGENT_HAS_FINISHED : AGENT_GAVE_UP);
    pthread_mutex_unlock(&session.lock);
    return NULL;
}

static bool take_lock_in_time(void)
{
    struct timespec limit;

    clock_gettime(CLOCK_MONOTONIC, &limit);
    limit.tv_sec += 2;
    return pthread_mutex_clocklock(&session.lock, CLOCK_MONOTONIC, &limit) == 0;
}

/* Runs before the vendors' destructors, after which the agent's thread must leave them alone. */
static void at_exit(void)
{
    if (!take_lock_in_time())
        return;
    session.is_exiting = true;
    if (session.memory)
        harvest_all(false);
    pthread_mutex_unlock(&session.lock);
}

/* bpfprof finds the file by its name, fills it in and seals it. Null if it does not. */
static struct agent_memory *ask_for_memory(bool is_free)
{
    char name[sizeof(AGENT_GREETING) + 2 * 2 * sizeof(u64)];
    void *memory = MAP_FAILED;
    struct stat file;
    const ElfW(Phdr) *code = (const void *)((u64)&own_header + own_header.e_phoff);

    while (code->p_type != PT_LOAD || !(code->p_flags & PF_X))
        code++;
    snprintf(name, sizeof(name), AGENT_GREETING, (u64)&own_header + code->p_vaddr,
             (u64)code->p_filesz, is_free);

    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0)
        return NULL;
    for (int ms = 0; ms < ANSWER_WAIT_MS && !(fcntl(fd, F_GET_SEALS) & F_SEAL_SEAL); ms++)
        sleep_ms(1);
    if (is_free && fcntl(fd, F_GET_SEALS) & F_SEAL_SEAL && fstat(fd, &file) == 0 &&
        file.st_size == sizeof(struct agent_memory))
        memory = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    close(fd);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, sizeof(struct agent_memory), MADV_DONTFORK);
    madvise(memory, sizeof(struct agent_memory), MADV_DONTDUMP);
    return memory;
}

/* Whether an earlier bpfprof is still there. If it has died, its session ends now. */
static bool is_in_use(void)
{
    volatile struct agent_memory *memory = session.memory;
    const u64 heartbeat = memory ? memory->heartbeat : 0;

    if (!memory)
        return false;
    for (int ms = 0; ms < HEARTBEAT_WAIT_MS && !memory->must_finish; ms++) {
        if (heartbeat != memory->heartbeat)
            return true;
        sleep_ms(1);
    }
    memory->must_finish = true;
    for (int ms = 0; ms < ANSWER_WAIT_MS && session.memory; ms++) {
        pthread_mutex_unlock(&session.lock);
        sleep_ms(1);
        pthread_mutex_lock(&session.lock);
    }
    return session.memory;
}

static bool is_asked(enum gpu_api api)
{
    return session.memory && session.memory->answers[api] == ANSWER_AWAITED;
}

static bool wake_up(void)
{
    pthread_t server;
    sigset_t all, before;

    session.memory = ask_for_memory(true);
    if (!session.memory)
        return false;
    empty_tables();
    begin_sections();
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&server, NULL, serve, session.memory) == 0)
        pthread_detach(server);
    else
        go_dormant(AGENT_GAVE_UP);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return session.memory;
}

static void take_up_orders(void)
{
    static bool has_exit_handler[GPU_APIS];

    for (enum gpu_api api = API_OPENCL; api <= API_HIP; api++) {
        if (!is_asked(api))
            continue;

        const enum agent_answer answer = api == API_HIP ? take_hip() : take_opencl();

        if (answer == ANSWER_TAKEN && !has_exit_handler[api])
            has_exit_handler[api] = atexit(at_exit) == 0;
        __atomic_store_n(&session.memory->answers[api], answer, __ATOMIC_RELEASE);
    }
    /* A thread that was held goes on only when bpfprof has acted on the answers. */
    for (int ms = 0; ms < ANSWER_WAIT_MS && session.memory->holds_caller; ms++)
        sleep_ms(1);
}

/* Called once for each injection: by a new bpfprof, or by the present one with another API. */
__attribute__((visibility("default"))) void bpfprof_agent_start(void)
{
    if (!session.is_prepared)
        session.is_prepared = madvise(&session, sizeof(session), MADV_WIPEONFORK) == 0;
    if (!session.is_prepared)
        return;
    if (!take_lock_in_time()) {
        ask_for_memory(false);
        return;
    }

    const bool is_taken = is_in_use();

    if (is_taken && !is_asked(API_OPENCL) && !is_asked(API_HIP))
        ask_for_memory(false);
    else if (!session.is_exiting && (is_taken || wake_up()))
        take_up_orders();
    pthread_mutex_unlock(&session.lock);
}
