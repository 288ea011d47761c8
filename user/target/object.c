#include "target/object.h"

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdlib.h>
#include <unistd.h>

struct object *object_new(int fd, const char *path)
{
    struct object *object = g_new(struct object, 1);

    elf_version(EV_CURRENT);
    *object = (struct object){g_strdup(path), fd, elf_begin(fd, ELF_C_READ_MMAP, NULL)};

    const Elf64_Ehdr *header = elf64_getehdr(object->elf);

    if (header && header->e_machine == EM_X86_64)
        return object;
    object_free(object);
    return NULL;
}

void object_free(struct object *object)
{
    if (!object)
        return;
    elf_end(object->elf);
    close(object->fd);
    g_free(object->path);
    g_free(object);
}

static void append_symbols(GArray *symbols, Elf *elf, Elf_Scn *section, size_t string_section)
{
    Elf_Data *data = elf_getdata(section, NULL);
    GElf_Sym entry;

    for (int i = 0; gelf_getsym(data, i, &entry); i++) {
        int type = GELF_ST_TYPE(entry.st_info);

        if (entry.st_shndx == SHN_UNDEF || (type != STT_FUNC && type != STT_OBJECT))
            continue;

        struct symbol symbol = {elf_strptr(elf, string_section, entry.st_name), entry.st_value,
                                entry.st_size, type == STT_FUNC};

        if (symbol.name)
            g_array_append_val(symbols, symbol);
    }
}

GArray *object_symbols(const struct object *object, enum symbol_set set)
{
    GArray *symbols = g_array_new(false, false, sizeof(struct symbol));
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(object->elf, section));) {
        if (gelf_getshdr(section, &header) &&
            (header.sh_type == SHT_DYNSYM || (header.sh_type == SHT_SYMTAB && set == SYMBOLS_ALL)))
            append_symbols(symbols, object->elf, section, header.sh_link);
    }
    return symbols;
}

const struct symbol *symbols_find(const GArray *symbols, const char *name)
{
    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if (g_str_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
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

bool object_known_boundary(const struct object *object, uint64_t address, uint64_t *boundary)
{
    Dwarf_CFI *tables = dwarf_getcfi_elf(object->elf);
    Dwarf_Frame *row = NULL;
    bool found = dwarf_cfi_addrframe(tables, address, &row) == 0 &&
                 dwarf_frame_info(row, boundary, NULL, NULL) >= 0;

    free(row);
    dwarf_cfi_end(tables);
    return found;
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
