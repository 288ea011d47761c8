#include "agent/orders.h"

#include "each.h"
#include "fail.h"
#include "probe/decode.h"

#define FIRST_VERSION_RIGHT_FOR_GRAPHS 7

static const struct symbol *exported_function(const struct module *module, const char *name)
{
    const struct symbol *symbol = object_export(module->object, name);

    return symbol && symbol->is_function ? symbol : NULL;
}

bool module_has(const struct module *module, const struct runtime *runtime)
{
    return exported_function(module, runtime->marker);
}

static GPtrArray *modules_of_image(const struct process *process, uint32_t image)
{
    GPtrArray *mapped = g_ptr_array_new();

    FOR_EACH_ROW(module, module, process->modules)
        if (module->image == image)
            g_ptr_array_add(mapped, module);
    return mapped;
}

bool is_opencl_loader(const struct module *module)
{
    return module_has(module, &opencl_runtime) && object_mentions(module->object, "OpenCL/vendors");
}

static bool is_vendor(const struct module *module)
{
    return (exported_function(module, "clIcdGetPlatformIDsKHR") ||
            exported_function(module, "clGetExtensionFunctionAddress")) &&
           !is_opencl_loader(module);
}

bool opencl_has_started(const struct process *process, uint32_t image)
{
    g_autoptr(GPtrArray) modules = modules_of_image(process, image);

    FOR_EACH_ROW(module, module, modules)
        if (is_vendor(module))
            return true;
    return false;
}

static const char *const slot_names[] = {FOR_EACH_OPENCL_SLOT(AS_SLOT_NAME) NULL};

/* A program can reach an extension's function only by its name. */
static void find_side_doors(const struct object *object, GHashTable *names)
{
    static const char *const starts[] = {"clEnqueue", "clCreateCommandBuffer"};
    const struct code constants = object_section(object, ".rodata");

    for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
        for (uint64_t at = constants.address; code_find(constants, starts[i], &at); at++) {
            const char *name = object_string(object, at);

            if (name && strlen(name) < SIDE_DOOR_NAME_SIZE &&
                g_ascii_isupper(strchr(name, 0)[-1]) && !g_strv_contains(slot_names, name))
                g_hash_table_add(names, (void *)name);
        }
    }
}

bool order_opencl(const struct discovery *discovery, uint32_t image, struct opencl_orders *orders,
                  GError **error)
{
    g_autoptr(GPtrArray) modules = modules_of_image(discovery->process, image);
    g_autoptr(GHashTable) side_doors = g_hash_table_new(g_str_hash, g_str_equal);
    int loaders = 0, doors = 0;

    *orders = (struct opencl_orders){0};
    FOR_EACH_ROW(module, module, modules) {
        if (is_opencl_loader(module) && loaders < MAX_OPENCL_LOADERS &&
            process_maps(discovery->process, module->object))
            orders->loaders[loaders++] =
                module->bias + exported_function(module, opencl_runtime.marker)->address;
        else if (!is_vendor(module))
            find_side_doors(module->object, side_doors);
    }

    g_autoptr(GList) names = g_hash_table_get_keys(side_doors);

    for (const GList *name = names; name && doors < MAX_SIDE_DOORS; name = name->next)
        g_strlcpy(orders->side_doors[doors++], name->data, SIDE_DOOR_NAME_SIZE);
    for (int slot = 0; slot < OPENCL_SLOTS; slot++) {
        const struct function *function = catalog_find(discovery->catalog, slot_names[slot]);

        if (function && function->is_api && function->call.is_wrapped)
            orders->functions[slot] = (struct wrapped_function){
                function->call, function->number, true,
                function->traits.is_hidden || !discovery_leaves_to_agent(discovery, function)};
    }
    /* The agent can't safely tell a buffer among a kernel's arguments from a number. */
    orders->functions[SLOT_SetKernelArg].call.role = ROLE_NONE;
    return loaders || FAIL(error, "it does not reach OpenCL through an ICD loader");
}

/* There is no getter, but the setter's first address is that of the slot. */
static bool find_slot(const struct module *module, const struct symbol *setter, u64 *slot)
{
    const struct code code = symbol_code(module->object, setter);
    struct instruction instruction;
    uint64_t address;

    for (uint64_t at = code.address; decode(code, at, &instruction);
         at = instruction_end(&instruction)) {
        const ZydisDecodedOperand *first = &instruction.operands[0];
        const bool stores_directly = instruction_is(&instruction, MOV) &&
                                     first->type == ZYDIS_OPERAND_TYPE_MEMORY &&
                                     first->mem.base == ZYDIS_REGISTER_RIP;

        if (stores_directly)
            address = instruction_end(&instruction) + first->mem.disp.value;
        if (stores_directly || instruction_loads_address(&instruction, &address)) {
            *slot = module->bias + address;
            return true;
        }
    }
    return false;
}

static long major_version(const struct object *object)
{
    const char *ending = g_strrstr(object->path, ".so.");

    return ending ? strtol(ending + strlen(".so."), NULL, 10) : 0;
}

bool order_hip(const struct process *process, uint32_t image, struct hip_orders *orders,
               enum hip_records *records, GError **error)
{
    g_autoptr(GPtrArray) modules = modules_of_image(process, image);
    int copies = 0;

    *orders = (struct hip_orders){0};
    FOR_EACH_ROW(module, module, modules) {
        const struct symbol *new_setter = exported_function(module, "hipRegisterTracerCallback");
        const struct symbol *setter =
            new_setter ?: exported_function(module, "hipEnableActivityCallback");

        if (!setter || !process_maps(process, module->object))
            continue;
        if (copies++)
            return FAIL(error, "it has two copies of HIP");
        orders->has_one_callback = new_setter;
        *records = !new_setter ? RECORDS_WITH_IDS
                   : major_version(module->object) < FIRST_VERSION_RIGHT_FOR_GRAPHS
                       ? RECORDS_WRONG_FOR_GRAPHS
                       : RECORDS_RIGHT_FOR_GRAPHS;
        find_slot(module, setter, &orders->callback_slot);
    }
    return orders->callback_slot ||
           FAIL(error, "its build of HIP keeps its tracer in no known place");
}
