#include "target/symbols.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <gelf.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/unwind_tables.h"

typedef void symbol_visitor(const GElf_Sym *entry, const char *name, void *context);

static void visit_table(Elf *elf, uint32_t type, symbol_visitor *visit, void *context)
{
    GElf_Shdr header;
    GElf_Sym entry;

    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;

        Elf_Data *data = elf_getdata(section, NULL);

        for (int i = 0; gelf_getsym(data, i, &entry); i++) {
            const char *name = elf_strptr(elf, header.sh_link, entry.st_name);

            if (name)
                visit(&entry, name, context);
        }
    }
}

static void append_defined(const GElf_Sym *entry, const char *name, void *symbols)
{
    int type = GELF_ST_TYPE(entry->st_info);
    struct symbol symbol = {name, entry->st_value, entry->st_size, type == STT_FUNC,
                            .is_resolver = type == STT_GNU_IFUNC};

    if (entry->st_shndx != SHN_UNDEF &&
        (symbol.is_function || symbol.is_resolver || type == STT_OBJECT))
        g_array_append_val((GArray *)symbols, symbol);
}

/* Empty if there is none. */
static char *build_id(const struct object *object)
{
    GString *text = g_string_new(NULL);
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(object->elf, &bytes);

    for (ssize_t i = 0; i < size; i++)
        g_string_append_printf(text, "%02x", ((const uint8_t *)bytes)[i]);
    return g_string_free(text, false);
}

/* The target may choose the links under its root, so none may lead out of it or to a device. */
static struct object *open_debug_file(int root, const char *id)
{
    g_autofree char *path = g_strdup_printf("usr/lib/debug/.build-id/%.2s/%s.debug", id, id + 2);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC, .resolve = RESOLVE_IN_ROOT};
    int handle = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));
    g_autofree char *link = g_strdup_printf("/proc/self/fd/%d", handle);
    struct stat file;
    bool is_plain = fstat(handle, &file) == 0 && S_ISREG(file.st_mode);
    struct object *debug = is_plain ? object_new(open(link, O_RDONLY | O_CLOEXEC), path) : NULL;
    g_autofree char *its_id = debug ? build_id(debug) : NULL;

    close(handle);
    if (g_strcmp0(id, its_id) == 0)
        return debug;
    object_free(debug);
    return NULL;
}

static struct object *find_debug_file(const struct object *object)
{
    g_autofree char *id = build_id(object);
    int own_root = open("/", O_PATH | O_CLOEXEC);
    struct object *debug =
        *id ? open_debug_file(object->root, id) ?: open_debug_file(own_root, id) : NULL;

    close(own_root);
    return debug;
}

static void append_hidden(const struct object *object, GArray *symbols)
{
    guint exported = symbols->len;

    visit_table(object->elf, SHT_SYMTAB, append_defined, symbols);
    if (symbols->len == exported && (object->cache->debug_file = find_debug_file(object)))
        visit_table(object->cache->debug_file->elf, SHT_SYMTAB, append_defined, symbols);
    if (symbols->len == exported)
        go_append_functions(object, symbols);
}

const GArray *object_symbols(const struct object *object, enum symbol_set set)
{
    GArray **symbols = &object->cache->symbols[set];

    if (!*symbols) {
        *symbols = g_array_new(false, false, sizeof(struct symbol));
        visit_table(object->elf, SHT_DYNSYM, append_defined, *symbols);
        if (set == SYMBOLS_ALL)
            append_hidden(object, *symbols);
        for (guint i = 0; i < (*symbols)->len; i++) {
            struct symbol *symbol = &g_array_index(*symbols, struct symbol, i);

            symbol->name_length = strlen(symbol->name);
        }
    }
    return *symbols;
}

const struct symbol *symbols_find(const GArray *symbols, const char *name)
{
    const size_t length = strlen(name);

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if (symbol->name_length == length && g_str_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
}

static int by_address(const void *left, const void *right)
{
    const struct symbol *a = *(void *const *)left, *b = *(void *const *)right;

    return (a->address > b->address) - (a->address < b->address);
}

static int against_extent(const void *address, const void *entry)
{
    const struct symbol *symbol = *(void *const *)entry;
    uint64_t at = *(const uint64_t *)address;

    return at < symbol->address ? -1 : at - symbol->address >= symbol->size;
}

const struct symbol *object_export(const struct object *object, const char *name)
{
    return symbols_find(object_symbols(object, SYMBOLS_EXPORTED), name);
}

const struct symbol *object_symbol_at(const struct object *object, uint64_t address)
{
    GPtrArray *functions = object->cache->functions_by_address;

    if (!functions) {
        const GArray *symbols = object_symbols(object, SYMBOLS_ALL);

        functions = object->cache->functions_by_address = g_ptr_array_new();
        for (guint i = 0; i < symbols->len; i++) {
            struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

            if (symbol->is_function && symbol->size)
                g_ptr_array_add(functions, symbol);
        }
        g_ptr_array_sort(functions, by_address);
    }

    void **found = functions->len ? bsearch(&address, functions->pdata, functions->len,
                                            sizeof(void *), against_extent)
                                  : NULL;

    return found ? *found : NULL;
}

struct code symbol_code(const struct object *object, const struct symbol *symbol)
{
    struct code code = object_bytes(object, symbol->address), described;

    /* Assembly often leaves the size out. */
    if (!symbol->size && function_starting_at(object, symbol->address, &described))
        return described;
    code.size = MIN(code.size, symbol->size);
    return code;
}

bool function_holding(const struct object *object, uint64_t address, struct code *function)
{
    if (unwind_function_at(object, address, function))
        return true;

    const struct symbol *symbol = object_symbol_at(object, address);

    if (symbol)
        *function = symbol_code(object, symbol);
    return symbol;
}

bool function_starting_at(const struct object *object, uint64_t address, struct code *function)
{
    return function_holding(object, address, function) && function->address == address;
}

static void clear_if_imported(const GElf_Sym *entry, const char *name, void *context)
{
    const char **wanted = context;

    if (*wanted && entry->st_shndx == SHN_UNDEF && g_str_equal(name, *wanted))
        *wanted = NULL;
}

bool object_imports(const struct object *object, const char *name)
{
    visit_table(object->elf, SHT_DYNSYM, clear_if_imported, &name);
    return !name;
}
