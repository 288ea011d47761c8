/* Plans probes in an ELF file that is on the heap, where a read past its end is seen. */
#pragma once

#include <libelf.h>

#include "probe/decode.h"
#include "runtime/runtime.h"

static inline struct object *object_in(char *file, size_t size)
{
    struct object *object = g_new(struct object, 1);

    elf_version(EV_CURRENT);
    *object = (struct object){.path = g_strdup("/fuzzed"),
                              .fd = -1,
                              .root = -1,
                              .elf = elf_memory(file, size),
                              .cache = g_new0(struct object_cache, 1)};
    if (elf64_getehdr(object->elf))
        return object;
    object_free(object);
    return NULL;
}

#define ADDRESS 0x1000

struct file {
    Elf64_Ehdr header;
    Elf64_Phdr segments[2];
    Elf64_Shdr sections[3];
    char names[16];
    uint8_t content[];
};

/* The content is its code, its Go table and a second segment of the given type, all at once. */
static inline struct file *file_around(const uint8_t *content, size_t size, uint32_t type)
{
    struct file *file = g_malloc(sizeof(*file) + size);
    const size_t start = sizeof(*file);

    *file = (struct file){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_machine = EM_X86_64,
                   .e_phoff = offsetof(struct file, segments),
                   .e_phnum = 2,
                   .e_shoff = offsetof(struct file, sections),
                   .e_shnum = 3,
                   .e_shstrndx = 1},
        .segments = {{PT_LOAD, PF_X, start, ADDRESS, .p_filesz = size},
                     {type, PF_R, start, ADDRESS, .p_filesz = size}},
        .sections[1] = {.sh_type = SHT_STRTAB,
                        .sh_offset = offsetof(struct file, names),
                        .sh_size = sizeof(file->names)},
        .sections[2] = {1, SHT_PROGBITS, SHF_ALLOC, ADDRESS, start, size},
        .names = "\0.gopclntab",
    };
    memcpy(file->content, content, size);
    return file;
}

/* What keeps the target safe: the bytes that are compared with its memory hold the instruction. */
static inline void check_sites(const struct object *object, const GArray *sites)
{
    size_t file_size = 0;

    elf_rawfile(object->elf, &file_size);
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        struct instruction instruction;

        g_assert(object_file_offset(object, site->relies_on.bytes) + site->relies_on.size <=
                 file_size);
        g_assert(decode(site->relies_on, site->address, &instruction));
        g_assert(instruction_can_be_probed(&instruction));
    }
}
