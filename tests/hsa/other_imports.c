/* The other functions that HIP imports. Without the headers, whose prototypes would clash. */
#include <stdio.h>

#define HSA_STATUS_ERROR 0x1000

/* Nothing is freed: a test's process is short-lived, and a handler may still watch a signal. */
#define NOTHING_TO_DO(name)                                                                        \
    int name(void)                                                                                 \
    {                                                                                              \
        return 0;                                                                                  \
    }

#define NOT_SIMULATED(name)                                                                        \
    int name(void)                                                                                 \
    {                                                                                              \
        fprintf(stderr, "HSA stand-in: %s is not simulated\n", __func__);                          \
        return HSA_STATUS_ERROR;                                                                   \
    }

NOTHING_TO_DO(hsa_amd_agents_allow_access)
NOTHING_TO_DO(hsa_amd_memory_unlock)
NOTHING_TO_DO(hsa_amd_profiling_async_copy_enable)
NOTHING_TO_DO(hsa_amd_profiling_set_profiler_enabled)
NOTHING_TO_DO(hsa_amd_queue_set_priority)
NOTHING_TO_DO(hsa_code_object_reader_destroy)
NOTHING_TO_DO(hsa_executable_destroy)
NOTHING_TO_DO(hsa_executable_freeze)
NOTHING_TO_DO(hsa_executable_iterate_symbols)
NOTHING_TO_DO(hsa_queue_destroy)
NOTHING_TO_DO(hsa_shut_down)
NOTHING_TO_DO(hsa_signal_destroy)

NOT_SIMULATED(hsa_agent_extension_supported)
NOT_SIMULATED(hsa_amd_coherency_set_type)
NOT_SIMULATED(hsa_amd_image_create)
NOT_SIMULATED(hsa_amd_interop_map_buffer)
NOT_SIMULATED(hsa_amd_interop_unmap_buffer)
NOT_SIMULATED(hsa_amd_ipc_memory_attach)
NOT_SIMULATED(hsa_amd_ipc_memory_create)
NOT_SIMULATED(hsa_amd_ipc_memory_detach)
NOT_SIMULATED(hsa_amd_memory_async_copy_rect)
NOT_SIMULATED(hsa_amd_queue_cu_set_mask)
NOT_SIMULATED(hsa_amd_signal_value_pointer)
NOT_SIMULATED(hsa_amd_svm_attributes_get)
NOT_SIMULATED(hsa_amd_svm_attributes_set)
NOT_SIMULATED(hsa_amd_svm_prefetch_async)
NOT_SIMULATED(hsa_amd_vmem_address_free)
NOT_SIMULATED(hsa_amd_vmem_address_reserve)
NOT_SIMULATED(hsa_amd_vmem_export_shareable_handle)
NOT_SIMULATED(hsa_amd_vmem_get_access)
NOT_SIMULATED(hsa_amd_vmem_handle_create)
NOT_SIMULATED(hsa_amd_vmem_handle_release)
NOT_SIMULATED(hsa_amd_vmem_import_shareable_handle)
NOT_SIMULATED(hsa_amd_vmem_map)
NOT_SIMULATED(hsa_amd_vmem_set_access)
NOT_SIMULATED(hsa_amd_vmem_unmap)
NOT_SIMULATED(hsa_executable_agent_global_variable_define)
NOT_SIMULATED(hsa_ext_image_create)
NOT_SIMULATED(hsa_ext_image_create_with_layout)
NOT_SIMULATED(hsa_ext_image_data_get_info)
NOT_SIMULATED(hsa_ext_image_destroy)
NOT_SIMULATED(hsa_ext_image_export)
NOT_SIMULATED(hsa_ext_image_import)
NOT_SIMULATED(hsa_ext_sampler_create)
NOT_SIMULATED(hsa_ext_sampler_destroy)
NOT_SIMULATED(hsa_memory_deregister)
NOT_SIMULATED(hsa_memory_register)
NOT_SIMULATED(hsa_system_extension_supported)
