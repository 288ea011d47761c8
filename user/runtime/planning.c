#include "probe/entry_site.h"
#include "runtime/runtime.h"

bool note_problem(struct planning *planning, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    g_ptr_array_add(planning->problems, g_strdup_vprintf(format, args));
    va_end(args);
    return false;
}

bool plan_entry(struct planning *planning, const struct symbol *function, uint32_t fixed_slots,
                struct site *site)
{
    struct code code = symbol_code(planning->object, function);
    struct entry_site entry;

    if (!choose_entry_site(code, fixed_slots, &entry))
        return note_problem(planning, "%s can't be decoded, or probed at its entry",
                            function->name);
    code.size = entry.end - code.address;
    site->address = entry.address;
    site->relies_on = code;
    site->cookie.stepped = entry.stepped;
    return true;
}
