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
