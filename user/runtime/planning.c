#include "runtime/runtime.h"

bool plan_entry(struct planning *planning, const struct symbol *function, struct entry_needs needs,
                struct site *site, int *followed_slot)
{
    struct code code = object_bytes(planning->object, function->address);
    struct entry_site entry;

    code.size = MIN(code.size, function->size);
    if (!choose_entry_site(code, needs, &entry)) {
        g_ptr_array_add(planning->problems, g_strdup_printf("%s can't be decoded", function->name));
        return false;
    }
    code.size = entry.end - code.address;
    site->address = entry.address;
    site->relies_on = code;
    if (followed_slot)
        *followed_slot = entry.followed_slot;
    return true;
}
