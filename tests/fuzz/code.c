/* Takes any bytes for a function, and plans the probes on its entry and its exits. */
#include "fuzz.h"
#include "planning.h"
#include "runtime/function_sites.h"

/* A breakpoint inside an instruction would change what the target does. */
static void check_boundaries(struct code code, const GArray *sites)
{
    for (guint i = 0; i < sites->len; i++) {
        const uint64_t site = g_array_index(sites, struct site, i).address;
        struct instruction instruction;
        uint64_t at = code.address;

        while (at < site && decode_without_operands(code, at, &instruction))
            at = instruction_end(&instruction);
        g_assert(at == site);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree struct file *file = file_around(data, size, PT_NULL);
    struct object *object = object_in((char *)file, sizeof(*file) + size);
    const struct code code = object_bytes(object, ADDRESS);
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Flow) flow = flow_new(object, code);
    struct site entry = {0};

    if (flow)
        add_function_sites(flow, (union cookie){.is_go = size % 2}, true, sites);
    if (plan_entry(&(struct planning){.object = object, .problems = problems},
                   &(struct symbol){"function", ADDRESS, size, .is_function = true}, size % 64,
                   &entry))
        g_array_append_val(sites, entry);
    check_sites(object, sites);
    check_boundaries(code, sites);
    object_free(object);
    return 0;
}
