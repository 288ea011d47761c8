/* The agent's side of gpu/platform.h. It runs inside a call, whose handles are known to be alive.
 */
#pragma once

#include "opencl_queues.h"

#define CL_MEM_TYPE 0x1100
#define CL_MEM_CONTEXT 0x1106
#define CL_IMAGE_ELEMENT_SIZE 0x1111
#define CL_KERNEL_FUNCTION_NAME 0x1190
#define LARGEST_BLOCK_LOG2 47

static u32 image;
static bool from_start;
#define gpu (session.memory->gpu)

TABLE(allocated_blocks, struct block_key, u32, 1048576);

#include "gpu/open_commands.h"

ALWAYS_INLINE struct address_key address_key(u64 address)
{
    return (struct address_key){address, image};
}

ALWAYS_INLINE struct thread_totals *totals_of_thread(u32 serial)
{
    return find_row(&thread_totals, &serial);
}

/* Only what the vendor reads too, or has just written. */
ALWAYS_INLINE bool read_target(void *into, u32 size, u64 address)
{
    if (address < PAGE_SIZE)
        memset(into, 0, size);
    else
        memcpy(into, (const void *)address, size);
    return address >= PAGE_SIZE;
}

ALWAYS_INLINE u64 read_word(u64 address)
{
    u64 word;

    read_target(&word, sizeof(word), address);
    return word;
}

ALWAYS_INLINE long read_text(void *into, u32 size, u64 address)
{
    const size_t length = address < PAGE_SIZE ? 0 : strnlen((const char *)address, size - 1);

    read_target(into, length, address);
    ((char *)into)[length] = 0;
    return (long)length + 1;
}

ALWAYS_INLINE const u32 *side_of_block_holding(u64 address)
{
    const u32 *side = NULL;

    for (u32 log2 = 0; log2 <= LARGEST_BLOCK_LOG2 && !side; log2++) {
        const struct block_key key = block_key(address >> log2 << log2, log2, image);

        side = find_row(&allocated_blocks, &key);
    }
    return side;
}

ALWAYS_INLINE bool is_on_heap_or_stack(u64 address)
{
    return is_on_stack(this_thread()->live, address);
}

SUBROUTINE u64 inspect_queue(u64 handle, struct gpu_object *queue)
{
    const struct vendor *vendor = this_thread()->vendor;
    u64 context, properties;

    if (!GET_INFO(vendor, GetCommandQueueInfo, handle, CL_QUEUE_CONTEXT, &context) ||
        !GET_INFO(vendor, GetCommandQueueInfo, handle, CL_QUEUE_PROPERTIES, &properties) ||
        !GET_INFO(vendor, GetCommandQueueInfo, handle, CL_QUEUE_DEVICE, &queue->device))
        return 0;
    queue->in_order = !(properties & CL_QUEUE_OUT_OF_ORDER);
    return context;
}

ALWAYS_INLINE u64 inspect_memory(u64 handle, struct gpu_object *memory)
{
    const struct vendor *vendor = this_thread()->vendor;
    u64 context;
    u32 type;

    if (!GET_INFO(vendor, GetMemObjectInfo, handle, CL_MEM_TYPE, &type) ||
        !GET_INFO(vendor, GetMemObjectInfo, handle, CL_MEM_CONTEXT, &context))
        return 0;
    memory->type = type == CL_MEM_OBJECT_BUFFER ? OBJECT_BUFFER : OBJECT_IMAGE;
    if (memory->type == OBJECT_IMAGE)
        ASK(vendor, GetImageInfo, handle, CL_IMAGE_ELEMENT_SIZE, sizeof(memory->size),
            (u64)&memory->size);
    return context;
}

/* Returns the address of the text, which lasts until the thread asks for another, or 0. */
static u64 ask_for_text(enum opencl_slot question, u64 handle, u32 fact)
{
    struct agent_thread *thread = this_thread();

    if (!thread->text)
        thread->text = malloc(MAX_NAME_LENGTH);
    if (!handle || !thread->text ||
        (int)ask(thread->vendor->functions[question],
                 (const u64[5]){handle, fact, MAX_NAME_LENGTH, (u64)thread->text}))
        return 0;
    return (u64)thread->text;
}

ALWAYS_INLINE void name_device_of(const struct gpu_object *queue)
{
    struct gpu_object *device =
        queue->device && !queue->submitter ? device_object(queue->device) : NULL;
    u64 type;

    if (!device)
        return;
    device->name = keep_name(ask_for_text(SLOT_GetDeviceInfo, queue->device, CL_DEVICE_NAME));
    if (GET_INFO(this_thread()->vendor, GetDeviceInfo, queue->device, CL_DEVICE_TYPE, &type))
        note_device_type(queue->device, type);
}

SUBROUTINE u64 name_inside_object(u64 handle, u32 type UNUSED)
{
    return ask_for_text(SLOT_GetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
}

ALWAYS_INLINE void note_ended_call(const struct call_stack *stack)
{
    if (session.memory->keeps_timeline)
        log_event(EVENT_CALL, stack->tid, stack->top.function, stack->top.began_ns,
                  stack->last.wall_ns, 0, NULL);
}

/* A wrapped call always returns to its wrapper, or is left by an exception. */
SUBROUTINE int is_intact(struct call_stack *stack UNUSED, u64 position UNUSED,
                         u64 return_address UNUSED)
{
    return true;
}

/* These are the probes' concerns. */
SUBROUTINE int keep_tick(u64 stack UNUSED, u64 elapsed_ns UNUSED)
{
    return 0;
}

ALWAYS_INLINE void note_argument(const struct command *command UNUSED)
{
}

ALWAYS_INLINE void note_sending(struct command *command UNUSED, struct gpu_object *queue UNUSED)
{
}

ALWAYS_INLINE void note_return(const struct command *command UNUSED, bool failed UNUSED)
{
}

ALWAYS_INLINE void note_empty_queue(struct gpu_object *queue UNUSED, u32 thread UNUSED)
{
}
