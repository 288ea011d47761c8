/* The code that ends or suspends calls without returning from them. It matters only to -f. */
#include "runtime/function_sites.h"

static const struct {
    const char *name;
    enum subject subject;
    bool is_go;
} functions[] = {
    {"_Unwind_RaiseException", SUBJECT_UNWINDING, false},
    {"_Unwind_Resume", SUBJECT_UNWINDING, false},
    {"_Unwind_ForcedUnwind", SUBJECT_UNWINDING, false},
    {"longjmp", SUBJECT_UNWINDING, false},
    {"__longjmp_chk", SUBJECT_UNWINDING, false},
    {"runtime.gopanic", SUBJECT_UNWINDING, true},
    {"__cxa_begin_catch", SUBJECT_CATCH, false},
    {"swapcontext", SUBJECT_FIBERS, false},
    {"setcontext", SUBJECT_FIBERS, false},
    {"__call_tls_dtors", SUBJECT_THREAD_END, false},
};

static void plan_unwinders(struct planning *planning)
{
    const struct object *object = planning->object;
    const GArray *symbols =
        object_symbols(object, object_is_program(object) ? SYMBOLS_ALL : SYMBOLS_EXPORTED);

    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const struct symbol *symbol = symbols_find(symbols, functions[i].name);
        g_autoptr(Flow) flow =
            symbol && symbol->is_function ? flow_new(object, symbol_code(object, symbol)) : NULL;
        union cookie cookie = {.subject = functions[i].subject, .is_go = functions[i].is_go};
        guint entry = planning->sites->len;

        /* setcontext saves nothing to come back to. */
        if (flow &&
            add_function_sites(flow, cookie, cookie.subject == SUBJECT_FIBERS, planning->sites) &&
            g_str_equal(symbol->name, "setcontext"))
            g_array_index(planning->sites, struct site, entry).cookie.subject = SUBJECT_UNWINDING;
    }
}

static bool are_functions_wanted(const struct planning *planning)
{
    return planning->wishes->functions->len || planning->wishes->tick;
}

const struct runtime unwinders_runtime = {
    .id = "unwinders",
    .title = "unwinding",
    .kind = RUNTIME_SUPPORT,
    .plan = plan_unwinders,
    .is_hidden_in = are_functions_wanted,
};
