/*
 * Damages one of the ELF files that FUZZ_OBJECTS names, and plans every runtime in it: through its
 * symbols, Go table, unwind tables and code. Most of a real file is never read, so the input is a
 * list of patches to the parts that are.
 */
#include <gelf.h>

#include "fuzz.h"
#include "planning.h"
#include "target/unwind_tables.h"

#define NEAR_SITE 48

struct patch {
    uint8_t part, length, bytes[4];
    uint16_t offset;
};

struct part {
    size_t start, size;
};

struct original {
    char *file;
    size_t size;
    GArray *parts;
};

static GArray *originals;

static void plan_runtime(struct planning planning)
{
    const struct runtime *runtime = planning.runtime;
    const struct symbol *marker =
        runtime->marker ? symbols_find(planning.exports, runtime->marker) : NULL;

    if ((marker && marker->is_function) ||
        (runtime->is_hidden_in && runtime->is_hidden_in(&planning)))
        runtime->plan(&planning);
}

static GArray *plan_everything(const struct object *object)
{
    g_autoptr(GPtrArray) functions = g_ptr_array_new_with_free_func((GDestroyNotify)pattern_free);
    g_autoptr(GPtrArray) exclusions = g_ptr_array_new();
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    const struct wishes wishes = {
        .functions = functions, .exclusions = exclusions, .tasks = true, .exact = true};
    struct catalog *catalog = catalog_new();
    GArray *all = g_array_new(false, false, sizeof(struct site));

    g_ptr_array_add(functions, pattern_new("main*"));
    g_ptr_array_add(functions, pattern_new("*call*s"));
    for (const struct runtime *const *runtime = runtimes; *runtime; runtime++) {
        g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));

        plan_runtime((struct planning){.runtime = *runtime,
                                       .object = object,
                                       .exports = object_symbols(object, SYMBOLS_EXPORTED),
                                       .wishes = &wishes,
                                       .catalog = catalog,
                                       .sites = sites,
                                       .problems = problems});
        g_array_append_vals(all, sites->data, sites->len);
    }
    check_sites(object, all);
    catalog_free(catalog);
    return all;
}

static void add_part(struct original *original, size_t start, size_t size)
{
    if (size && start < original->size)
        g_array_append_vals(original->parts,
                            &(struct part){start, MIN(size, original->size - start)}, 1);
}

static void find_parts(struct original *original)
{
    struct object *object = object_in(original->file, original->size);
    const Elf64_Ehdr *header = elf64_getehdr(object->elf);
    g_autoptr(GArray) sites = plan_everything(object);
    GElf_Shdr section;

    add_part(original, 0, header->e_phoff + header->e_phnum * sizeof(Elf64_Phdr));
    add_part(original, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    for (Elf_Scn *at = NULL; (at = elf_nextscn(object->elf, at)) && gelf_getshdr(at, &section);) {
        add_part(original, section.sh_offset, section.sh_size);
        /* Tables start with a header. */
        add_part(original, section.sh_offset, MIN(section.sh_size, 2 * NEAR_SITE));
    }
    for (guint i = 0; i < sites->len; i += 1 + sites->len / 128) {
        const struct site *site = &g_array_index(sites, struct site, i);

        add_part(original,
                 object_file_offset(object, object_bytes(object, site->address).bytes) - NEAR_SITE,
                 2 * NEAR_SITE);
    }
    g_assert(sites->len);
    object_free(object);
}

static void load_originals(void)
{
    g_auto(GStrv) paths = g_strsplit(g_getenv("FUZZ_OBJECTS"), " ", -1);

    originals = g_array_new(false, false, sizeof(struct original));
    for (char **path = paths; *path; path++) {
        struct original original = {.parts = g_array_new(false, false, sizeof(struct part))};

        if (!g_file_get_contents(*path, &original.file, &original.size, NULL))
            g_error("can't read %s", *path);
        find_parts(&original);
        g_array_append_val(originals, original);
    }
}

static void apply(struct patch patch, const struct original *original, char *file)
{
    struct part part =
        g_array_index(original->parts, struct part, patch.part % original->parts->len);
    size_t offset = patch.offset * (1 + (part.size >> 16)) % part.size;

    memcpy(file + part.start + offset, patch.bytes,
           MIN(1 + patch.length % sizeof(patch.bytes), part.size - offset));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!originals)
        load_originals();
    if (!size)
        return 0;

    const struct original *original =
        &g_array_index(originals, struct original, data[0] % originals->len);
    g_autofree char *file = g_memdup2(original->file, original->size);
    struct patch patch;

    for (size_t at = 1; at + sizeof(patch) <= size; at += sizeof(patch)) {
        memcpy(&patch, data + at, sizeof(patch));
        apply(patch, original, file);
    }

    struct object *object = object_in(file, original->size);

    if (!object)
        return 0;

    g_autoptr(GArray) sites = plan_everything(object);

    for (guint i = 0; i < sites->len; i++) {
        const uint64_t address = g_array_index(sites, struct site, i).address;

        object_symbol_at(object, address);
        unwind_has_frame_at(object, address);
    }
    object_free(object);
    return 0;
}
