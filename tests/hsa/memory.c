/* Memory pools and DMA copies. Device memory is ordinary host memory. */
#include <sys/mman.h>

#include "stand_in.h"

#define GRANULE 4096

static const struct pool {
    uint64_t agent;
    hsa_amd_segment_t segment;
    uint32_t flags;
    size_t size;
} pools[] = {
    {CPU_AGENT, HSA_AMD_SEGMENT_GLOBAL, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED, 1ULL << 32},
    {CPU_AGENT, HSA_AMD_SEGMENT_GLOBAL,
     HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED | HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT,
     1ULL << 32},
    {CPU_AGENT, HSA_AMD_SEGMENT_GLOBAL, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED, 1ULL << 32},
    {GPU_AGENT, HSA_AMD_SEGMENT_GLOBAL, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED, 1ULL << 32},
    {GPU_AGENT, HSA_AMD_SEGMENT_GROUP, 0, 1 << 16},
    {SECOND_GPU_AGENT, HSA_AMD_SEGMENT_GLOBAL, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED,
     1ULL << 32},
    {SECOND_GPU_AGENT, HSA_AMD_SEGMENT_GROUP, 0, 1 << 16},
};

static const struct pool *pool_of(hsa_amd_memory_pool_t pool)
{
    return (const struct pool *)pool.handle;
}

hsa_status_t hsa_amd_agent_iterate_memory_pools(
    hsa_agent_t agent, hsa_status_t (*callback)(hsa_amd_memory_pool_t, void *), void *data)
{
    hsa_status_t status = HSA_STATUS_SUCCESS;

    for (size_t i = 0; i < COUNT_OF(pools) && status == HSA_STATUS_SUCCESS; i++)
        if (pools[i].agent == agent.handle)
            status = callback((hsa_amd_memory_pool_t){(uintptr_t)&pools[i]}, data);
    return status;
}

hsa_status_t hsa_amd_memory_pool_get_info(hsa_amd_memory_pool_t memory_pool,
                                          hsa_amd_memory_pool_info_t attribute, void *value)
{
    switch (attribute) {
    case HSA_AMD_MEMORY_POOL_INFO_SEGMENT:
        return ANSWER(value, hsa_amd_segment_t, pool_of(memory_pool)->segment);
    case HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS:
        return ANSWER(value, uint32_t, pool_of(memory_pool)->flags);
    case HSA_AMD_MEMORY_POOL_INFO_SIZE:
        return ANSWER(value, size_t, pool_of(memory_pool)->size);
    case HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_GRANULE:
        return ANSWER(value, size_t, GRANULE);
    default:
        return HSA_STATUS_ERROR_INVALID_ARGUMENT;
    }
}

hsa_status_t hsa_amd_agent_memory_pool_get_info(hsa_agent_t agent,
                                                hsa_amd_memory_pool_t memory_pool,
                                                hsa_amd_agent_memory_pool_info_t attribute,
                                                void *value)
{
    bool hidden = agent.handle == CPU_AGENT && pool_of(memory_pool)->agent != CPU_AGENT;

    switch (attribute) {
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS:
        return ANSWER(value, hsa_amd_memory_pool_access_t,
                      hidden ? HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED
                             : HSA_AMD_MEMORY_POOL_ACCESS_ALLOWED_BY_DEFAULT);
    case HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS:
        return ANSWER(value, uint32_t, 1);
    default:
        return ANSWER(value, hsa_amd_memory_pool_link_info_t, .atomic_support_32bit = true,
                      .atomic_support_64bit = true, .link_type = HSA_AMD_LINK_INFO_TYPE_PCIE,
                      .numa_distance = 20);
    }
}

hsa_status_t hsa_amd_memory_pool_allocate(hsa_amd_memory_pool_t memory_pool, size_t size,
                                          uint32_t flags, void **ptr)
{
    /* Not from the heap, as a real device's memory never is. A first page keeps the size. */
    size_t *mapping =
        mmap(NULL, GRANULE + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (mapping == MAP_FAILED)
        return HSA_STATUS_ERROR_OUT_OF_RESOURCES;
    *mapping = GRANULE + size;
    return ANSWER(ptr, void *, (char *)mapping + GRANULE);
}

hsa_status_t hsa_amd_memory_pool_free(void *ptr)
{
    if (ptr)
        munmap((char *)ptr - GRANULE, *(size_t *)((char *)ptr - GRANULE));
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_amd_memory_lock_to_pool(void *host_ptr, size_t size, hsa_agent_t *agents,
                                         int num_agent, hsa_amd_memory_pool_t pool, uint32_t flags,
                                         void **agent_ptr)
{
    return ANSWER(agent_ptr, void *, host_ptr);
}

hsa_status_t hsa_amd_pointer_info(const void *ptr, hsa_amd_pointer_info_t *info,
                                  void *(*alloc)(size_t), uint32_t *num_agents_accessible,
                                  hsa_agent_t **accessible)
{
    return ANSWER(&info->type, hsa_amd_pointer_type_t, HSA_EXT_POINTER_TYPE_UNKNOWN);
}

hsa_status_t hsa_memory_copy(void *dst, const void *src, size_t size)
{
    memmove(dst, src, size);
    return HSA_STATUS_SUCCESS;
}

/* On the caller's thread: what it depends on is already queued, and ends without its help. */
hsa_status_t hsa_amd_memory_async_copy(void *dst, hsa_agent_t dst_agent, const void *src,
                                       hsa_agent_t src_agent, size_t size, uint32_t num_dep_signals,
                                       const hsa_signal_t *dep_signals,
                                       hsa_signal_t completion_signal)
{
    for (uint32_t i = 0; i < num_dep_signals; i++)
        await_signal(dep_signals[i]);

    uint64_t start_ns = now_ns();

    memmove(dst, src, size);
    complete_signal(completion_signal, start_ns, now_ns());
    return HSA_STATUS_SUCCESS;
}

/* The same with two more arguments, which the calling convention lets it ignore. */
__asm__(".globl hsa_amd_memory_async_copy_on_engine\n"
        ".set hsa_amd_memory_async_copy_on_engine, hsa_amd_memory_async_copy");

hsa_status_t hsa_amd_memory_copy_engine_status(hsa_agent_t dst_agent, hsa_agent_t src_agent,
                                               uint32_t *engine_ids_mask)
{
    return ANSWER(engine_ids_mask, uint32_t, dst_agent.handle != CPU_AGENT ? 1 : 2);
}
