/* What a process's memory holds now. */
#include <fcntl.h>
#include <unistd.h>

#include "target/process.h"
#include "target/x86.h"

#define PAGE_PRESENT (1ULL << 63)
#define PAGE_SWAPPED (1ULL << 62)
#define PAGE_GUARD (1ULL << 58)

bool process_code_is_intact(const struct process *process, const struct module *module,
                            struct code code)
{
    g_autofree uint8_t *live = g_malloc(code.size);
    ssize_t size = pread(process->memory, live, code.size, (off_t)(module->bias + code.address));

    for (ssize_t i = 0; i < size; i++)
        if (live[i] != code.bytes[i] && live[i] != BREAKPOINT)
            return false;
    return true;
}

enum byte_state process_byte_state(const struct process *process, const struct module *module,
                                   uint64_t address)
{
    uint8_t live;

    if (pread(process->memory, &live, 1, (off_t)(module->bias + address)) != 1)
        return BYTE_UNREADABLE;
    if (live == BREAKPOINT)
        return BYTE_IS_BREAKPOINT;
    return live == *object_bytes(module->object, address).bytes ? BYTE_AS_IN_FILE : BYTE_CHANGED;
}

uint64_t process_lowest_touched(const struct process *process, uint64_t from, uint64_t to)
{
    const uint64_t page_size = getpagesize(), first = (from + page_size - 1) / page_size,
                   count = to / page_size + 1 - first;
    g_autofree uint64_t *pages = g_new(uint64_t, count);
    int fd = openat(process->proc_dir, "pagemap", O_RDONLY | O_CLOEXEC);
    ssize_t size = pread(fd, pages, count * sizeof(*pages), (off_t)(first * sizeof(*pages)));

    close(fd);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof(*pages); i++)
        if (pages[i] & (PAGE_PRESENT | PAGE_SWAPPED) && !(pages[i] & PAGE_GUARD))
            return (first + i) * page_size;
    return 0;
}
