#include "agent/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "agent/embedded.h"
#include "fail.h"
#include "monotonic.h"

#define GREETING_WAIT_NS (5ULL * NS_PER_SECOND)
#define ANSWER_WAIT_NS (30ULL * NS_PER_SECOND) /* a vendor may be slow to start */
#define FINISH_WAIT_NS NS_PER_SECOND
#define POLL_US 300
#define HEARTBEAT_US 100000
#define MEMORY_FILE "/memfd:"
#define FIXED_SIZE (F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)

static size_t library_size(void)
{
    return (uintptr_t)agent_library_end - (uintptr_t)agent_library_start;
}

/*
 * The target could swap the descriptor for any file. So it is first only pointed at, and is opened
 * when that has shown it to be a file in memory that nobody has sealed.
 */
static int open_offered(const char *path, char **name)
{
    int pointer = open(path, O_PATH | O_CLOEXEC);

    if (pointer < 0)
        return -1;

    g_autofree char *own_path = g_strdup_printf("/proc/self/fd/%d", pointer);
    struct stat file;

    *name = g_file_read_link(own_path, NULL);

    int fd = *name && g_str_has_prefix(*name, MEMORY_FILE) && fstat(pointer, &file) == 0 &&
                     S_ISREG(file.st_mode) && !file.st_nlink
                 ? open(own_path, O_RDWR | O_CLOEXEC)
                 : -1;

    close(pointer);
    if (fd < 0 || fcntl(fd, F_GET_SEALS) == 0)
        return fd;
    close(fd);
    return -1;
}

static void hand_over_library(int file)
{
    if (pwrite(file, agent_library_start, library_size(), 0) == (ssize_t)library_size())
        fcntl(file, F_ADD_SEALS, FIXED_SIZE | F_SEAL_WRITE);
}

/* Returns whether the agent has greeted. */
static bool take_offers(const struct process *process, struct session *session, int *is_free)
{
    g_autofree char *folder_path = g_strdup_printf("/proc/self/fd/%d/fd", process->proc_dir);
    g_autoptr(GDir) folder = g_dir_open(folder_path, 0, NULL);

    for (const char *number; folder && (number = g_dir_read_name(folder));) {
        g_autofree char *path = g_build_filename(folder_path, number, NULL);
        g_autofree char *link = g_file_read_link(path, NULL), *name = NULL;
        const int file = link && strstr(link, "bpfprof-") ? open_offered(path, &name) : -1;
        unsigned long long start, size;

        if (file < 0)
            continue;
        /* Numbers out of range fail the check of the code. NOLINTNEXTLINE(cert-err34-c) */
        if (sscanf(name, MEMORY_FILE AGENT_GREETING, &start, &size, is_free) == 3) {
            *session = (struct session){.code_start = start, size, file};
            return true;
        }
        if (g_str_has_prefix(name, MEMORY_FILE AGENT_LIBRARY_NAME))
            hand_over_library(file);
        close(file);
    }
    return false;
}

/* A library stays loaded, and only the same code is sure to have the same layouts. */
static bool is_own_build(const struct process *process, const struct session *session)
{
    const size_t size = MIN(session->code_size, library_size());
    g_autofree char *code = g_malloc(size);

    return size &&
           pread(process->memory, code, size, (off_t)session->code_start) == (ssize_t)size &&
           memmem(agent_library_start, library_size(), code, size);
}

static void *beat(void *context)
{
    struct session *session = context;

    g_mutex_lock(&session->lock);
    while (!session->is_over) {
        session->memory->heartbeat++;
        g_cond_wait_until(&session->ending, &session->lock, g_get_monotonic_time() + HEARTBEAT_US);
    }
    g_mutex_unlock(&session->lock);
    return NULL;
}

static bool share_memory(const struct process *process, struct session *session, bool is_free,
                         GError **error)
{
    const size_t size = sizeof(struct agent_memory);
    void *memory = MAP_FAILED;

    if (!is_free)
        return FAIL(error, "another bpfprof is using its agent");
    if (!is_own_build(process, session))
        return FAIL(error, "it has the agent of another version of bpfprof, which stays loaded");
    /* A file that the target could shrink would let it kill bpfprof with a fault. */
    if (ftruncate(session->file, (off_t)size) == 0 &&
        fcntl(session->file, F_ADD_SEALS, F_SEAL_SHRINK) == 0 &&
        lseek(session->file, 0, SEEK_END) == (off_t)size)
        memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, session->file, 0);
    session->memory = memory;
    return memory != MAP_FAILED ||
           FAIL(error, "no memory can be shared with it: %s", g_strerror(errno));
}

struct session *session_accept(const struct process *process, uint32_t image, GError **error)
{
    const uint64_t deadline_ns = now_ns() + GREETING_WAIT_NS;
    struct session greeted;
    int is_free;

    while (!take_offers(process, &greeted, &is_free)) {
        if (now_ns() > deadline_ns || process_has_ended(process)) {
            (void)FAIL(error, "it did not load the library. It needs /proc, room for a thread, and "
                              "leave to run code from memory");
            return NULL;
        }
        g_usleep(POLL_US);
    }
    if (!share_memory(process, &greeted, is_free, error)) {
        fcntl(greeted.file, F_ADD_SEALS, FIXED_SIZE);
        close(greeted.file);
        return NULL;
    }

    struct session *session = g_memdup2(&greeted, sizeof(greeted));

    session->image = image;
    session->heart = g_thread_new("heartbeat", beat, session);
    return session;
}

void session_open(struct session *session)
{
    fcntl(session->file, F_ADD_SEALS, FIXED_SIZE);
    close(session->file);
    session->file = -1;
}

enum agent_answer session_await_answer(const struct session *session, const struct process *process,
                                       enum gpu_api api)
{
    const uint64_t deadline_ns = now_ns() + ANSWER_WAIT_NS;

    while (session->memory->answers[api] == ANSWER_AWAITED && !session->memory->ending &&
           now_ns() < deadline_ns && !process_has_ended(process))
        g_usleep(POLL_US);

    const uint32_t answer = session->memory->answers[api];

    return answer < ANSWERS ? answer : ANSWER_AWAITED;
}

void session_finish(struct session *session, const struct process *process)
{
    const uint64_t deadline_ns = now_ns() + FINISH_WAIT_NS;

    session->memory->must_finish = true;
    syscall(SYS_futex, &session->memory->must_finish, FUTEX_WAKE, 1);
    while (process && !session->memory->ending && now_ns() < deadline_ns &&
           !process_has_ended(process))
        g_usleep(POLL_US);
}

void session_free(struct session *session)
{
    session_finish(session, NULL);
    g_mutex_lock(&session->lock);
    session->is_over = true;
    g_cond_signal(&session->ending);
    g_mutex_unlock(&session->lock);
    g_thread_join(session->heart);
    munmap((void *)session->memory, sizeof(struct agent_memory));
    g_free(session);
}
