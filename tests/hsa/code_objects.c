/* Loads GPU code objects far enough to find their kernels and variables. */
#include <gelf.h>
#include <stdlib.h>

#include "stand_in.h"

#define DESCRIPTOR_SUFFIX ".kd"
#define DEFAULT_DURATION_NS 1000

struct executable {
    Elf *elf;
    char *image;
};

struct symbol {
    struct kernel kernel;
    void *address;
    uint32_t size;
};

hsa_status_t hsa_code_object_reader_create_from_memory(const void *code_object, size_t size,
                                                       hsa_code_object_reader_t *code_object_reader)
{
    elf_version(EV_CURRENT);
    code_object_reader->handle =
        (uintptr_t)elf_memory(memcpy(malloc(size), code_object, size), size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t
hsa_executable_create_alt(hsa_profile_t profile,
                          hsa_default_float_rounding_mode_t default_float_rounding_mode,
                          const char *options, hsa_executable_t *executable)
{
    executable->handle = (uintptr_t)calloc(1, sizeof(struct executable));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t code_object_reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded_code_object)
{
    struct executable *loaded = (struct executable *)executable.handle;
    GElf_Phdr segment;

    loaded->elf = (Elf *)code_object_reader.handle;
    /* Loadable segments come in order of address. */
    for (int i = 0; gelf_getphdr(loaded->elf, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        loaded->image = realloc(loaded->image, segment.p_vaddr + segment.p_memsz);
        memset(loaded->image + segment.p_vaddr, 0, segment.p_memsz);
        memcpy(loaded->image + segment.p_vaddr, elf_rawfile(loaded->elf, NULL) + segment.p_offset,
               segment.p_filesz);
    }
    return HSA_STATUS_SUCCESS;
}

static bool find_symbol(Elf *elf, const char *name, GElf_Sym *entry)
{
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
        if (gelf_getshdr(section, &header)->sh_type == SHT_DYNSYM)
            for (int i = 0; gelf_getsym(elf_getdata(section, NULL), i, entry); i++)
                if (strcmp(elf_strptr(elf, header.sh_link, entry->st_name), name) == 0)
                    return true;
    return false;
}

static uint64_t duration_in_name(const char *name)
{
    for (char *end; (name = strchr(name, '_')); name++) {
        uint64_t microseconds = strtoull(name + 1, &end, 10);

        if (microseconds && strncmp(end, "us", 2) == 0)
            return microseconds * 1000;
    }
    return DEFAULT_DURATION_NS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *symbol_name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol)
{
    const struct executable *loaded = (struct executable *)executable.handle;
    const char *suffix = strstr(symbol_name, DESCRIPTOR_SUFFIX);
    GElf_Sym entry;

    if (!find_symbol(loaded->elf, symbol_name, &entry))
        return HSA_STATUS_ERROR_INVALID_SYMBOL_NAME;

    struct symbol *found = aligned_alloc(_Alignof(struct symbol), sizeof(*found));

    *found = (struct symbol){.address = loaded->image + entry.st_value, .size = entry.st_size};
    if (suffix) {
        memcpy(found->kernel.descriptor, found->address, sizeof(found->kernel.descriptor));
        found->kernel.name = strndup(symbol_name, suffix - symbol_name);
        found->kernel.duration_ns = duration_in_name(symbol_name);
    }
    symbol->handle = (uintptr_t)found;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t executable_symbol,
                                            hsa_executable_symbol_info_t attribute, void *value)
{
    struct symbol *symbol = (struct symbol *)executable_symbol.handle;

    switch (attribute) {
    case HSA_EXECUTABLE_SYMBOL_INFO_TYPE:
        return ANSWER(value, hsa_symbol_kind_t,
                      symbol->kernel.name ? HSA_SYMBOL_KIND_KERNEL : HSA_SYMBOL_KIND_VARIABLE);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT:
        return ANSWER(value, void *, &symbol->kernel);
    case HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_DYNAMIC_CALLSTACK:
        return ANSWER(value, bool, false);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_ADDRESS:
        return ANSWER(value, void *, symbol->address);
    case HSA_EXECUTABLE_SYMBOL_INFO_VARIABLE_SIZE:
        return ANSWER(value, uint32_t, symbol->size);
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}
