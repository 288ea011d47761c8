/* Puts the agent's entries in each vendor's table. They stay for good, and pass calls on. */
#pragma once

#include <link.h>
#include <stddef.h>

#include "session.h"

#define MAX_VENDORS 8
#define MAX_PLATFORMS 32
#define ENTRY_SIZE 16
#define PAGE_SIZE 4096
#define ICD2_TAG 0x4f50454e434c3331
#define CL_PLATFORM_VERSION 0x0901

/* No function takes more, and every argument and result is a word. */
typedef u64 vendor_function(u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64, u64);

struct vendor {
    u64 *table;
    vendor_function *functions[OPENCL_SLOTS];
    bool has_side_door; /* the program may reach its queues past the table */
    enum {
        GIVES_ERROR,
        GIVES_ZEROES,
        GIVES_TIMES
    } without_profiling;
};

/* As an entry leaves it on the stack. */
struct call {
    u64 registers[REGISTER_SLOTS];
    u16 slot, vendor;
    u64 return_address;
    u64 stack[];
};

static struct vendor vendors[MAX_VENDORS];
static const char *const slot_names[] = {FOR_EACH_OPENCL_SLOT(AS_SLOT_NAME)};
static bool takes_queue[OPENCL_SLOTS];

_Static_assert(MAX_VENDORS == 8 && OPENCL_SLOTS == 149 && offsetof(struct call, stack) == 64,
               "entries.S has these numbers");
extern const char opencl_entries[MAX_VENDORS][OPENCL_SLOTS][ENTRY_SIZE]
    __attribute__((visibility("hidden")));

/* For the agent's own calls. */
#define ASK(vendor, name, ...) ask((vendor)->functions[SLOT_##name], (const u64[5]){__VA_ARGS__})

ALWAYS_INLINE u64 ask(vendor_function *function, const u64 arguments[5])
{
    return ((u64(*)(u64, u64, u64, u64, u64))(void (*)(void))function)(
        arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
}

/* One of the clGet*Info functions. Yields whether it gave the fact. */
#define GET_INFO(vendor, name, handle, fact, into)                                                 \
    ((int)ASK(vendor, name, handle, fact, sizeof(*(into)), (u64)(into)) == 0)

ALWAYS_INLINE u64 *argument_of(struct call *call, u32 slot)
{
    return slot <= REGISTER_SLOTS ? &call->registers[slot - 1]
                                  : &call->stack[slot - 1 - REGISTER_SLOTS];
}

/* Words past the last argument are the caller's, and are ignored. */
ALWAYS_INLINE u64 call_vendor(const struct call *call)
{
    const u64 *r = call->registers, *s = call->stack;

    return vendors[call->vendor].functions[call->slot](r[0], r[1], r[2], r[3], r[4], r[5], s[0],
                                                       s[1], s[2], s[3], s[4], s[5], s[6], s[7]);
}

/* A table ends with the last function of its version. */
static u32 slots_in_version(const char *version)
{
    static const struct {
        const char *version;
        enum opencl_slot end;
    } ends[] = {{"OpenCL 3.0", OPENCL_SLOTS},
                {"OpenCL 2.2", SLOT_CreateBufferWithProperties},
                {"OpenCL 2.1", SLOT_SetProgramReleaseCallback},
                {"OpenCL 2.0", SLOT_CloneKernel},
                {"OpenCL 1.2", SLOT_GetDeviceIDsFromD3D11KHR},
                {"OpenCL 1.1", SLOT_CreateSubDevicesEXT}};

    for (size_t i = 0; i < sizeof(ends) / sizeof(*ends); i++)
        if (strcmp(version, ends[i].version) >= 0)
            return ends[i].end;
    return SLOT_GetGLContextInfoKHR;
}

static int is_protected_after_relocation(struct dl_phdr_info *library, size_t size UNUSED,
                                         void *address)
{
    for (int i = 0; i < library->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &library->dlpi_phdr[i];
        const u64 start = library->dlpi_addr + segment->p_vaddr;

        if (segment->p_type == PT_GNU_RELRO && (u64)address >= start &&
            (u64)address < (start + segment->p_memsz) / PAGE_SIZE * PAGE_SIZE)
            return true;
    }
    return false;
}

/* A table lies on at most two pages, of which either may be read-only. */
static bool protect_table(const u64 *table, u32 slots, int protection)
{
    const u64 *const ends[] = {table, table + slots - 1};

    for (int i = 0; i < 2; i++)
        if (dl_iterate_phdr(is_protected_after_relocation, (void *)ends[i]) &&
            mprotect((void *)((u64)ends[i] / PAGE_SIZE * PAGE_SIZE), PAGE_SIZE, protection) != 0)
            return false;
    return true;
}

static bool enter_table(struct vendor *vendor, u64 *table, u64 platform)
{
    char version[256] = "";

    memcpy(vendor->functions, table, SLOT_GetDeviceIDs * sizeof(u64));
    if (!GET_INFO(vendor, GetPlatformInfo, platform, CL_PLATFORM_VERSION, &version))
        return false;

    const u32 slots = slots_in_version(version);

    if (!protect_table(table, slots, PROT_READ | PROT_WRITE))
        return false;
    pin_library(table[SLOT_GetPlatformInfo]);
    vendor->table = table;
    memcpy(vendor->functions, table, slots * sizeof(u64));
    for (u32 slot = 0; slot < slots; slot++)
        takes_queue[slot] = slot == SLOT_Flush || slot == SLOT_Finish ||
                            strncmp(slot_names[slot], "clEnqueue", strlen("clEnqueue")) == 0;
    /* The first slot is not a function in every table, and no loader calls through it. */
    for (u32 slot = SLOT_GetPlatformInfo; slot < slots; slot++)
        if (table[slot] && slot != SLOT_UnloadCompiler)
            __atomic_store_n(&table[slot], (u64)opencl_entries[vendor - vendors][slot],
                             __ATOMIC_RELEASE);
    protect_table(table, slots, PROT_READ);
    return true;
}

static int vendor_count(void)
{
    int count = 0;

    while (count < MAX_VENDORS && vendors[count].table)
        count++;
    return count;
}

/* Null if its table can't be entered. */
static struct vendor *vendor_of_platform(u64 platform)
{
    u64 *const *head = (u64 *const *)platform;
    /* Under cl_khr_icd 2.0, the loader calls through a table of its own. */
    u64 *table = head[0][0] == ICD2_TAG && head[1] ? head[1] : head[0];

    for (struct vendor *vendor = vendors; vendor < vendors + MAX_VENDORS; vendor++)
        if (vendor->table == table || !vendor->table)
            return vendor->table || enter_table(vendor, table, platform) ? vendor : NULL;
    return NULL;
}

static bool has_side_door(const struct vendor *vendor, u64 platform)
{
    const struct opencl_orders *orders = &session.memory->opencl;

    for (int i = 0; i < MAX_SIDE_DOORS && orders->side_doors[i][0]; i++)
        if (vendor->functions[SLOT_GetExtensionFunctionAddressForPlatform] &&
            ASK(vendor, GetExtensionFunctionAddressForPlatform, platform,
                (u64)orders->side_doors[i]))
            return true;
    return false;
}

static enum agent_answer enter_vendors_of(u64 loader)
{
    void *library = pin_library(loader);
    int (*get_platforms)(u32, u64 *, u32 *) = library ? dlsym(library, "clGetPlatformIDs") : NULL;
    u64 platforms[MAX_PLATFORMS];
    u32 count = 0;

    if (!get_platforms)
        return ANSWER_NO_LIBRARY;
    if (get_platforms(MAX_PLATFORMS, platforms, &count) != 0 || !count || count > MAX_PLATFORMS)
        return ANSWER_NO_PLATFORM;
    for (u32 i = 0; i < count; i++) {
        struct vendor *vendor = vendor_of_platform(platforms[i]);

        if (!vendor)
            return ANSWER_TABLE_LOCKED;
        vendor->has_side_door |= has_side_door(vendor, platforms[i]);
    }
    return ANSWER_TAKEN;
}
