/* The system: one CPU, and two GPUs that call themselves gfx906. */
#include "stand_in.h"

#define ISA_NAME "amdgcn-amd-amdhsa--gfx906:sramecc-:xnack-"

/* Attributes newer than the oldest headers that this builds with. */
enum {
    SYSTEM_HAS_SVM = 0x201,
    SYSTEM_SVM_BY_DEFAULT = 0x202,
    SYSTEM_HAS_VIRTUAL_MEMORY = 0x205,
    AGENT_COOPERATIVE_UNITS = 0xa014,
    AGENT_FREE_MEMORY = 0xa015,
    AGENT_TIMESTAMP_FREQUENCY = 0xa016,
    AGENT_COPY_ENGINES = 0xa10a,
    AGENT_MEMORY_PROPERTIES = 0xa114,
};

struct attribute {
    int id;
    size_t size;
    const void *value;
};

#define VALUE(type, ...)                                                                           \
    sizeof(type), &(type)                                                                          \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define TEXT(text) sizeof(text), text

static uint32_t flush_registers[2];

static const struct attribute system_attributes[] = {
    {HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, VALUE(uint64_t, NS_PER_SECOND)},
    {SYSTEM_HAS_SVM, VALUE(bool, false)},
    {SYSTEM_SVM_BY_DEFAULT, VALUE(bool, false)},
    {SYSTEM_HAS_VIRTUAL_MEMORY, VALUE(bool, false)},
};

static const struct attribute isa_attributes[] = {
    {HSA_ISA_INFO_NAME, TEXT(ISA_NAME)},
    {HSA_ISA_INFO_NAME_LENGTH, VALUE(uint32_t, sizeof(ISA_NAME))},
};

static const struct attribute agent_attributes[] = {
    {HSA_AGENT_INFO_NAME, TEXT("gfx906")},
    {HSA_AGENT_INFO_PROFILE, VALUE(hsa_profile_t, HSA_PROFILE_BASE)},
    {HSA_AGENT_INFO_WAVEFRONT_SIZE, VALUE(uint32_t, 64)},
    {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, VALUE(uint32_t, 1024)},
    {HSA_AGENT_INFO_WORKGROUP_MAX_DIM, VALUE(uint16_t[3], 1024, 1024, 1024)},
    {HSA_AGENT_INFO_CACHE_SIZE, VALUE(uint32_t[4], 1 << 14, 1 << 22)},
    {HSA_AGENT_INFO_QUEUE_MAX_SIZE, VALUE(uint32_t, 1 << 17)},
    {HSA_AGENT_INFO_EXTENSIONS, VALUE(uint8_t[128], 0)},
    {HSA_AGENT_INFO_VERSION_MAJOR, VALUE(uint16_t, 1)},
    {HSA_AGENT_INFO_VERSION_MINOR, VALUE(uint16_t, 1)},
    {HSA_AMD_AGENT_INFO_PRODUCT_NAME, TEXT("HSA stand-in")},
    {HSA_AMD_AGENT_INFO_UUID, TEXT("GPU-0000000000000001")},
    {HSA_AMD_AGENT_INFO_CHIP_ID, VALUE(uint32_t, 0x66a1)},
    {HSA_AMD_AGENT_INFO_ASIC_REVISION, VALUE(uint32_t, 0)},
    {HSA_AMD_AGENT_INFO_BDFID, VALUE(uint32_t, 0)},
    {HSA_AMD_AGENT_INFO_DOMAIN, VALUE(uint32_t, 0)},
    {HSA_AMD_AGENT_INFO_CACHELINE_SIZE, VALUE(uint32_t, 64)},
    {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, VALUE(uint32_t, 60)},
    {HSA_AMD_AGENT_INFO_NUM_SIMDS_PER_CU, VALUE(uint32_t, 4)},
    {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, VALUE(uint32_t, 40)},
    {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, VALUE(uint32_t, 1500)},
    {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, VALUE(uint32_t, 1000)},
    {HSA_AMD_AGENT_INFO_MEMORY_WIDTH, VALUE(uint32_t, 4096)},
    {HSA_AMD_AGENT_INFO_HDP_FLUSH,
     VALUE(hsa_amd_hdp_flush_t, flush_registers, flush_registers + 1)},
    {HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES, VALUE(bool, true)},
    {HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS, VALUE(bool, false)},
    {AGENT_COOPERATIVE_UNITS, VALUE(uint32_t, 60)},
    {AGENT_FREE_MEMORY, VALUE(uint64_t, 1ULL << 32)},
    {AGENT_TIMESTAMP_FREQUENCY, VALUE(uint64_t, 25000000)},
    {AGENT_COPY_ENGINES, VALUE(uint32_t, 2)},
    {AGENT_MEMORY_PROPERTIES, VALUE(uint64_t, 0)},
};

static hsa_status_t look_up(const struct attribute *table, size_t count, int id, void *value)
{
    for (size_t i = 0; i < count; i++) {
        if (table[i].id == id) {
            memcpy(value, table[i].value, table[i].size);
            return HSA_STATUS_SUCCESS;
        }
    }
    return HSA_STATUS_ERROR_INVALID_ARGUMENT;
}

hsa_status_t hsa_init(void)
{
    start_thread(serve_signal_handlers, NULL);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_status_string(hsa_status_t status, const char **status_string)
{
    return ANSWER(status_string, const char *, "an error in the HSA stand-in");
}

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
    if (attribute == HSA_SYSTEM_INFO_TIMESTAMP)
        return ANSWER(value, uint64_t, now_ns());
    return look_up(system_attributes, COUNT_OF(system_attributes), attribute, value);
}

static hsa_status_t query_host_address(const void *device_address, const void **host_address)
{
    return ANSWER(host_address, const void *, device_address);
}

hsa_status_t hsa_system_get_major_extension_table(uint16_t extension, uint16_t version_major,
                                                  size_t table_length, void *table)
{
    memset(table, 0, table_length);
    if (extension != HSA_EXTENSION_AMD_LOADER)
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    return ANSWER(table, void *, query_host_address);
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*callback)(hsa_agent_t, void *), void *data)
{
    hsa_status_t status = HSA_STATUS_SUCCESS;

    for (uint64_t agent = CPU_AGENT; agent <= SECOND_GPU_AGENT && !status; agent++)
        status = callback((hsa_agent_t){agent}, data);
    return status;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    if (attribute == HSA_AGENT_INFO_DEVICE)
        return ANSWER(value, hsa_device_type_t,
                      agent.handle == CPU_AGENT ? HSA_DEVICE_TYPE_CPU : HSA_DEVICE_TYPE_GPU);
    if ((int)attribute == HSA_AMD_AGENT_INFO_DRIVER_NODE_ID)
        return ANSWER(value, uint32_t, agent.handle - CPU_AGENT);
    return look_up(agent_attributes, COUNT_OF(agent_attributes), attribute, value);
}

hsa_status_t hsa_agent_iterate_isas(hsa_agent_t agent, hsa_status_t (*callback)(hsa_isa_t, void *),
                                    void *data)
{
    return callback((hsa_isa_t){agent.handle}, data);
}

hsa_status_t hsa_isa_get_info_alt(hsa_isa_t isa, hsa_isa_info_t attribute, void *value)
{
    return look_up(isa_attributes, COUNT_OF(isa_attributes), attribute, value);
}
