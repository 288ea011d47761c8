/* Launches, summed by kernel name. */
#include "collect/collection.h"
#include "probe/skeleton.h"
#include "runtime/hip_stubs.h"
#include "target/demangle.h"

static const char *const handle_names[] = {
    [HANDLE_CL_KERNEL] = "cl_kernel",
    [HANDLE_HIP_STUB] = "HIP kernel",
    [HANDLE_HIP_FUNCTION] = "hipFunction_t",
    [HANDLE_HIP_GRAPH] = "hipGraphExec_t",
};

struct kernel {
    struct kernel_row *row;
    struct device_times times;
    bool named;
};

struct kernels {
    const struct collection *collection;
    struct hip_stubs *stubs;
    GHashTable *by_identity; /* "api name" -> struct kernel */
    int64_t unnamed_launches;
    int64_t graph_launches;
};

static char *kept_name(const struct bpf_map *names, uint64_t hash)
{
    GString *name = g_string_new(NULL);
    struct name_piece piece;

    for (struct name_key key = {hash, 0};
         bpf_map__lookup_elem(names, &key, sizeof(key), &piece, sizeof(piece), 0) == 0; key.piece++)
        g_string_append_len(name, piece.text, (gssize)strnlen(piece.text, sizeof(piece.text)));
    return g_string_free(name, false);
}

/* Null if only the handle is known. */
static char *kernel_name(const struct kernels *kernels, const struct launch_key *key)
{
    g_autofree char *mangled = NULL;

    if (key->named)
        mangled = kept_name(kernels->collection->bpf->maps.names, key->id);
    else if (key->handle_type == HANDLE_HIP_STUB)
        mangled = g_strdup(hip_stubs_name(kernels->stubs, key->image, key->id));
    if (!mangled)
        return NULL;

    g_autofree char *name = demangle(mangled, true);

    return g_utf8_make_valid(name, -1);
}

static struct kernel *kernel_of(struct kernels *kernels, const struct launch_key *key)
{
    const char *api = (key->handle_type == HANDLE_CL_KERNEL ? opencl_runtime : hip_runtime).id;
    g_autofree char *name = kernel_name(kernels, key);
    bool named = name;

    if (!named)
        name = g_strdup_printf("%s 0x%llx", handle_names[key->handle_type], key->id);

    g_autofree char *identity = g_strjoin(" ", api, name, NULL);
    struct kernel *kernel = g_hash_table_lookup(kernels->by_identity, identity);

    if (kernel)
        return kernel;
    kernel = g_new0(struct kernel, 1);
    kernel->named = named;
    kernel->row = record_append(kernels->collection->profile->kernels, &kernel_schema);
    kernel->row->name = g_steal_pointer(&name);
    kernel->row->api = g_strdup(api);
    kernel->row->launches = kernel->row->host_ns = 0;
    g_hash_table_insert(kernels->by_identity, g_steal_pointer(&identity), kernel);
    return kernel;
}

static void add_launches(const void *launch_key, const void *value, void *context)
{
    const struct launch_key *key = launch_key;
    const struct launch_totals *totals = value;
    struct kernels *kernels = context;
    const struct kernel *kernel = kernel_of(kernels, key);

    kernel->row->launches += (int64_t)totals->launches;
    kernel->row->host_ns += (int64_t)totals->host_ns;
    if (key->handle_type == HANDLE_HIP_GRAPH)
        kernels->graph_launches += (int64_t)totals->launches;
    else if (!kernel->named)
        kernels->unnamed_launches += (int64_t)totals->launches;
}

static void add_device_time(const void *device_key, const void *totals, void *kernels)
{
    const struct device_key *key = device_key;
    struct launch_key launch = {key->id, .handle_type = HANDLE_CL_KERNEL,
                                .named = key->row == DEVICE_ROW_NAMED_KERNEL};

    if (key->row != DEVICE_ROW_TRANSFER)
        device_times_add(&kernel_of(kernels, &launch)->times, key, totals);
}

static void choose_device_time(void *identity G_GNUC_UNUSED, void *value,
                               void *unused G_GNUC_UNUSED)
{
    const struct kernel *kernel = value;
    struct kernel_row *row = kernel->row;

    device_times_choose(&kernel->times, &row->device_ns, &row->timed_launches,
                        &row->device_time_source);
}

void collect_kernels(struct collection *collection)
{
    g_autoptr(GHashTable) rows = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    struct kernels kernels = {collection, hip_stubs_new(collection->discovery->process), rows, 0,
                              0};

    map_for_each(collection->bpf->maps.launches, add_launches, &kernels, &collection->failure);
    map_for_each(collection->bpf->maps.device_times, add_device_time, &kernels,
                 &collection->failure);
    g_hash_table_foreach(rows, choose_device_time, NULL);
    hip_stubs_free(kernels.stubs);
    if (kernels.unnamed_launches)
        profile_add_finding(collection->profile, "unnamed_kernels", "info",
                            kernels.unnamed_launches,
                            "Some kernels are shown by handle, because their names can't be read "
                            "from this runtime's objects. `bpfprof -- CMD` sees names as kernels "
                            "are created.");
    if (kernels.graph_launches)
        profile_add_finding(collection->profile, "graph_launches", "info", kernels.graph_launches,
                            "A HIP graph's replays are counted in its own row, and not in the "
                            "rows of the kernels and transfers in it.");
}
