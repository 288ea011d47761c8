/*
 * Puts handlers that only count on a process, until SIGTERM. Then prints the hits on emulated
 * instructions, on stepped ones, and of return probes.
 *
 *   empty_probes OBJECT PID TOOL            wherever the process TOOL has its multi links
 *   empty_probes OBJECT PID FILE OFFSET...
 */
#include <bpf/bpf.h>
#include <fcntl.h>
#include <sys/pidfd.h>

#include "probe/decode.h"
#include "probe/links.h"
#include "timed.h"

#define LINK_TYPE_UPROBE_MULTI 12
#define MAX_DESCRIPTORS 1024
#define MAX_OFFSETS 65536

enum trap {
    EMULATED,
    STEPPED,
    RETURN,
    TRAPS
};

/* Newer than the kernel headers of Debian 12. */
struct multi_link_info {
    uint32_t type, id, program, padding;
    uint64_t path, offsets, reference_counter_offsets, cookies;
    uint32_t path_size, count, on_return, pid;
};

static struct bpf_object *bpf;
static struct links links;
static uint64_t offsets[MAX_OFFSETS], cookies[MAX_OFFSETS];

static enum trap trap_at(int file, uint64_t offset)
{
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH];
    struct code code = {bytes, 0, MAX(pread(file, bytes, sizeof(bytes), (off_t)offset), 0)};
    struct instruction instruction;

    REQUIRE(decode(code, 0, &instruction));
    return instruction_is_emulated(&instruction) ? EMULATED : STEPPED;
}

/* A session's handler runs at both ends, so its hits are counted apart. */
static void attach(const char *path, struct probe_set probes, bool is_session)
{
    probes.file = open(path, O_RDONLY);
    probes.offsets = offsets;
    probes.cookies = cookies;
    for (unsigned i = 0; i < probes.count; i++)
        cookies[i] =
            probes.on_return ? RETURN : trap_at(probes.file, offsets[i]) + is_session * TRAPS;
    REQUIRE(link_attach(bpf_object__find_program_by_name(bpf, is_session ? "both_ends" : "one_end"),
                        is_session ? LINK_SESSION : LINK_MULTI, &probes, &links) == 0);
    close(probes.file);
}

static void copy_link(int link, pid_t pid)
{
    g_autofree char *about = g_strdup_printf("/proc/self/fdinfo/%d", link);
    g_autofree char *text = NULL;
    char path[PATH_MAX];
    struct multi_link_info info = {.path = (uintptr_t)path,
                                   .offsets = (uintptr_t)offsets,
                                   .path_size = sizeof(path),
                                   .count = MAX_OFFSETS};
    struct bpf_prog_info program = {0};
    uint32_t size = sizeof(info), program_size = sizeof(program);

    if (!g_file_get_contents(about, &text, NULL, NULL) || !strstr(text, "link_type:") ||
        bpf_obj_get_info_by_fd(link, &info, &size) || info.type != LINK_TYPE_UPROBE_MULTI ||
        info.pid != (uint32_t)pid)
        return;
    REQUIRE(!bpf_obj_get_info_by_fd(bpf_prog_get_fd_by_id(info.program), &program, &program_size));
    attach(path, (struct probe_set){.pid = pid, .on_return = info.on_return, .count = info.count},
           strstr(program.name, "session"));
}

static void copy_links(pid_t tool, pid_t pid)
{
    const int process = pidfd_open(tool, 0);

    for (int descriptor = 0; descriptor < MAX_DESCRIPTORS; descriptor++) {
        const int link = pidfd_getfd(process, descriptor, 0);

        if (link >= 0)
            copy_link(link, pid);
        close(link);
    }
}

static void print_hits(void)
{
    uint64_t hits[2][TRAPS];
    const int first = 0;

    REQUIRE(!bpf_map_lookup_elem(bpf_object__find_map_fd_by_name(bpf, ".bss"), &first, hits));
    for (enum trap trap = EMULATED; trap < RETURN; trap++) {
        hits[0][trap] += hits[1][trap] / 2;
        hits[0][RETURN] += hits[1][trap] / 2;
    }
    printf("hits %lu %lu %lu\n", hits[0][EMULATED], hits[0][STEPPED], hits[0][RETURN]);
}

int main(int argc, char **argv)
{
    REQUIRE(argc >= 4 && argc < MAX_OFFSETS && (bpf = bpf_object__open(argv[1])));

    const pid_t pid = (pid_t)number_in(argv[2]);
    sigset_t end;

    sigemptyset(&end);
    sigaddset(&end, SIGTERM);
    sigprocmask(SIG_BLOCK, &end, NULL);
    links = links_new();
    link_prepare_program(bpf_object__find_program_by_name(bpf, "one_end"), LINK_MULTI);
    link_prepare_program(bpf_object__find_program_by_name(bpf, "both_ends"), LINK_SESSION);
    REQUIRE(bpf_object__load(bpf) == 0);
    for (int i = 4; i < argc; i++)
        offsets[i - 4] = strtoull(argv[i], NULL, 16);
    if (argc == 4)
        copy_links((pid_t)number_in(argv[3]), pid);
    else
        attach(argv[3], (struct probe_set){.pid = pid, .count = argc - 4}, false);
    puts("live");
    fflush(stdout);
    sigwaitinfo(&end, NULL);
    print_hits();
    links_free(&links);
    return 0;
}
