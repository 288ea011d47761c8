#include "collect/names.h"

#include <inttypes.h>

#include "probe/skeleton.h"
#include "runtime/hip_stubs.h"
#include "target/demangle.h"

struct names {
    const struct discovery *discovery;
    const struct agent_rows *agent_rows;
    GStringChunk *strings;
    struct hip_stubs *stubs;
    GHashTable *kernels;      /* hash -> demangled name */
    GHashTable *devices;      /* handle -> name */
    GHashTable *device_names; /* name -> how many devices have it */
};

struct names *names_new(const struct discovery *discovery, const struct agent_rows *agent_rows)
{
    struct names *names = g_new(struct names, 1);

    *names = (struct names){
        discovery,
        agent_rows,
        g_string_chunk_new(4096),
        hip_stubs_new(discovery->process),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new(NULL, NULL),
        g_hash_table_new(NULL, NULL),
    };
    return names;
}

void names_free(struct names *names)
{
    g_string_chunk_free(names->strings);
    hip_stubs_free(names->stubs);
    g_hash_table_unref(names->kernels);
    g_hash_table_unref(names->devices);
    g_hash_table_unref(names->device_names);
    g_free(names);
}

/* Takes the text. Equal names get the same pointer. */
static const char *keep(struct names *names, char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);

    g_free(text);
    return g_string_chunk_insert_const(names->strings, valid);
}

const char *name_by_hash(struct names *names, uint64_t hash)
{
    const struct bpf_map *map = names->discovery->tracer->bpf->maps.names;
    GString *name = g_string_new(NULL);
    struct name_piece piece;

    for (struct name_key key = {hash, 0};
         key.piece < MAX_NAME_PIECES && find_in_either(names->agent_rows, map, &key, &piece);
         key.piece++)
        g_string_append_len(name, piece.text, (gssize)strnlen(piece.text, sizeof(piece.text)));
    return keep(names, g_string_free(name, false));
}

static const char *kernel_by_hash(struct names *names, uint64_t hash)
{
    const char *name = g_hash_table_lookup(names->kernels, GSIZE_TO_POINTER(hash));

    if (!name) {
        name = keep(names, demangle(name_by_hash(names, hash), true));
        g_hash_table_insert(names->kernels, GSIZE_TO_POINTER(hash), (void *)name);
    }
    return name;
}

const char *name_of_work(struct names *names, const struct work_key *key, bool *is_handle)
{
    static const char *const kinds[TRANSFER_KINDS] = {"unknown", "write", "read",
                                                      "copy",    "map",   "fill"};
    static const char *const handles[] = {
        [WORK_CL_KERNEL] = "cl_kernel",
        [WORK_HIP_STUB] = "HIP kernel",
        [WORK_HIP_FUNCTION] = "hipFunction_t",
        [WORK_HIP_GRAPH] = "hipGraphExec_t",
    };

    *is_handle = false;
    if (key->type == WORK_TRANSFER)
        return kinds[key->id];
    if (key->named)
        return kernel_by_hash(names, key->id);

    const char *symbol =
        key->type == WORK_HIP_STUB ? hip_stubs_name(names->stubs, key->image, key->id) : NULL;

    *is_handle = !symbol;
    return keep(names, symbol ? demangle(symbol, true)
                              : g_strdup_printf("%s 0x%llx", handles[key->type], key->id));
}

static const char *name_new_device(struct names *names, const struct work_key *key)
{
    const struct bpf_map *objects = names->discovery->tracer->bpf->maps.objects;
    struct address_key handle = {key->device, key->image};
    struct gpu_object device = {0};

    find_in_either(names->agent_rows, objects, &handle, &device);
    if (!device.name)
        return keep(names, g_strdup_printf("cl_device_id 0x%llx", key->device));

    const char *name = name_by_hash(names, device.name);
    size_t number = GPOINTER_TO_SIZE(g_hash_table_lookup(names->device_names, name)) + 1;

    g_hash_table_insert(names->device_names, (void *)name, GSIZE_TO_POINTER(number));
    return number == 1 ? name : keep(names, g_strdup_printf("%s #%zu", name, number));
}

const char *name_of_device(struct names *names, const struct work_key *key)
{
    void *handle = GSIZE_TO_POINTER(key->device);

    if (!key->device)
        return NULL;
    if (key->api == API_HIP)
        return keep(names, g_strdup_printf("%llu", key->device - 1));
    if (!g_hash_table_contains(names->devices, handle))
        g_hash_table_insert(names->devices, handle, (void *)name_new_device(names, key));
    return g_hash_table_lookup(names->devices, handle);
}

struct code_location name_of_caller(struct names *names, uint32_t image, uint64_t return_address)
{
    const struct module *module =
        process_module_at(names->discovery->process, image, return_address - 1);

    if (!module)
        return (struct code_location){keep(names, g_strdup_printf("0x%" PRIx64, return_address)),
                                      NULL, return_address};

    uint64_t address = return_address - module->bias;
    /* The call is before its return address, which may already be in the next function. */
    const struct symbol *function = object_symbol_at(module->object, address - 1);
    g_autofree char *start =
        function ? demangle(function->name, false) : g_path_get_basename(module->object->path);

    return (struct code_location){
        keep(names,
             g_strdup_printf("%s+0x%" PRIx64, start, address - (function ? function->address : 0))),
        keep(names, g_strdup(module->object->path)), address};
}
