#include "target/object.h"

#include <elfutils/libdw.h>
#include <fcntl.h>
#include <gelf.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#include "target/x86.h"

#define LARGE_FILE_SIZE (32 << 20)

struct object *object_new(int fd, const char *path)
{
    struct object *object = g_new(struct object, 1);

    elf_version(EV_CURRENT);
    /* Writable, since another tool's uprobes put their breakpoints into any other private mapping.
     */
    *object = (struct object){g_strdup(path), fd, -1, elf_begin(fd, ELF_C_READ_MMAP_PRIVATE, NULL),
                              .cache = g_new0(struct object_cache, 1)};
    fstat(fd, &object->as_opened);

    const Elf64_Ehdr *header = elf64_getehdr(object->elf);

    if (header && header->e_machine == PROCESSOR_IN_ELF)
        return object;
    object_free(object);
    return NULL;
}

void object_free(struct object *object)
{
    if (!object)
        return;
    for (int set = 0; set < SYMBOL_SETS; set++)
        g_clear_pointer(&object->cache->symbols[set], g_array_unref);
    g_clear_pointer(&object->cache->functions_by_address, g_ptr_array_unref);
    object_free(object->cache->debug_file);
    dwarf_cfi_end(object->cache->unwind_tables);
    g_free(object->cache);
    elf_end(object->elf);
    close(object->fd);
    g_free(object->path);
    g_free(object);
}

void object_drop_pages(const struct object *object)
{
    size_t size = 0;
    char *file = elf_rawfile(object->elf, &size);

    /* If libelf has had to make a copy, one this large is not page-aligned, and the call fails. */
    if (size > LARGE_FILE_SIZE)
        madvise(file, size, MADV_DONTNEED);
}

bool object_was_rewritten(const struct object *object)
{
    struct stat now;

    return fstat(object->fd, &now) == 0 &&
           (now.st_size != object->as_opened.st_size ||
            memcmp(&now.st_mtim, &object->as_opened.st_mtim, sizeof(now.st_mtim)) != 0);
}

void object_reserve(const struct object *object)
{
    if (fcntl(object->fd, F_SETSIG, OBJECT_WANTED_SIGNAL) == 0)
        fcntl(object->fd, F_SETLEASE, F_RDLCK);
}

void object_release(const struct object *object)
{
    fcntl(object->fd, F_SETLEASE, F_UNLCK);
}

bool object_is_reserved(const struct object *object)
{
    return fcntl(object->fd, F_GETLEASE) == F_RDLCK;
}

/* Steps to the next loadable segment that lies wholly inside the file. */
static bool next_segment(const struct object *object, int *index, GElf_Phdr *header,
                         struct code *content)
{
    size_t file_size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(object->elf, &file_size);

    while (file && gelf_getphdr(object->elf, (*index)++, header)) {
        if (header->p_type == PT_LOAD && header->p_offset <= file_size &&
            header->p_filesz <= file_size - header->p_offset) {
            *content = (struct code){file + header->p_offset, header->p_vaddr, header->p_filesz};
            return true;
        }
    }
    return false;
}

struct code object_bytes(const struct object *object, uint64_t address)
{
    GElf_Phdr header;
    struct code segment;

    for (int index = 0; next_segment(object, &index, &header, &segment);) {
        uint64_t skipped = address - segment.address;

        if (skipped < segment.size)
            return (struct code){segment.bytes + skipped, address, segment.size - skipped};
    }
    return (struct code){.address = address};
}

GArray *object_code(const struct object *object)
{
    GArray *segments = g_array_new(false, false, sizeof(struct code));
    GElf_Phdr header;
    struct code segment;

    for (int index = 0; next_segment(object, &index, &header, &segment);)
        if (header.p_flags & PF_X)
            g_array_append_val(segments, segment);
    return segments;
}

struct code object_section(const struct object *object, const char *name)
{
    GElf_Shdr header;
    size_t names = 0;

    elf_getshdrstrndx(object->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        if (gelf_getshdr(section, &header) &&
            g_strcmp0(elf_strptr(object->elf, names, header.sh_name), name) == 0) {
            struct code content = object_bytes(object, header.sh_addr);

            content.size = MIN(content.size, header.sh_size);
            return content;
        }
    }
    return (struct code){0};
}

bool object_mentions(const struct object *object, const char *text)
{
    struct code constants = object_section(object, ".rodata");

    return code_find(constants, text, &constants.address);
}

bool object_is_program(const struct object *object)
{
    struct code dynamic = object_section(object, ".dynamic");
    GElf_Dyn entry;

    for (uint64_t at = dynamic.address; code_read(dynamic, at, &entry, sizeof(entry));
         at += sizeof(entry))
        if (entry.d_tag == DT_DEBUG)
            return true;
    return elf64_getehdr(object->elf)->e_type == ET_EXEC;
}

const char *object_string(const struct object *object, uint64_t address)
{
    struct code rest = object_bytes(object, address);

    return rest.size && memchr(rest.bytes, 0, rest.size) ? (const char *)rest.bytes : NULL;
}

uint64_t object_file_offset(const struct object *object, const uint8_t *bytes)
{
    return bytes - (const uint8_t *)elf_rawfile(object->elf, NULL);
}

bool object_bias(const struct object *object, uint64_t start, uint64_t offset, uint64_t *bias)
{
    uint64_t page_size = getpagesize();
    GElf_Phdr header;
    struct code segment;

    for (int index = 0; next_segment(object, &index, &header, &segment);) {
        if (header.p_flags & PF_X && offset + page_size > header.p_offset &&
            offset < header.p_offset + header.p_filesz) {
            *bias = start - offset + header.p_offset - header.p_vaddr;
            return true;
        }
    }
    return false;
}

bool code_read(struct code code, uint64_t address, void *into, size_t size)
{
    uint64_t skipped = address - code.address;

    if (skipped >= code.size || size > code.size - skipped)
        return false;
    memcpy(into, code.bytes + skipped, size);
    return true;
}

bool code_find(struct code code, const char *bytes, uint64_t *at)
{
    uint64_t skipped = *at - code.address;
    const uint8_t *found = NULL;

    if (skipped < code.size)
        found = memmem(code.bytes + skipped, code.size - skipped, bytes, strlen(bytes));
    if (found)
        *at = code.address + (found - code.bytes);
    return found;
}
