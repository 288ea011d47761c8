#include "runtime/gpu_api.h"

#include <fnmatch.h>

#include "target/demangle.h"

/* A table's patterns are compiled once, and kept. */
static bool matches(const char *pattern, const char *name)
{
    static GHashTable *compiled;

    if (!pattern)
        return false;
    if (!compiled)
        compiled = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(compiled, pattern))
        g_hash_table_insert(compiled, (void *)pattern, g_regex_new(pattern, G_REGEX_RAW, 0, NULL));
    return g_regex_match(g_hash_table_lookup(compiled, pattern), name, 0, NULL);
}

static uint32_t needed_slots(const struct api_call *call)
{
    static const int geometry_slots[] = {
        [GEOMETRY_ND_RANGE] = 4,
        [GEOMETRY_DIM3S] = 4,
        [GEOMETRY_DIM3_POINTERS] = 2,
        [GEOMETRY_SIX_NUMBERS] = 6,
        [GEOMETRY_SIX_NUMBERS_OF_ITEMS] = 6,
        [GEOMETRY_STRUCT] = 1,
    };
    uint32_t slots = ((1U << geometry_slots[call->geometry_form]) - 1) << call->geometry;

    for (size_t i = 0; i < sizeof(call->slots); i++)
        slots |= 1U << call->slots[i];
    return slots;
}

struct api_call gpu_api_meaning(const struct api_table *table, const char *name)
{
    g_autofree char *base = g_strdup(name);
    struct api_call call = {0};

    if (table->variant_suffix && g_str_has_suffix(base, table->variant_suffix))
        base[strlen(base) - strlen(table->variant_suffix)] = 0;
    for (size_t i = 0; i < table->row_count; i++)
        if (fnmatch(table->rows[i].name, base, 0) == 0)
            call = table->rows[i].call;
    call.api = table->api;
    call.inert = matches(table->inert_pattern, base);
    call.deprecated = matches(table->deprecated_pattern, base);
    if (call.result == RESULT_NONE && matches(table->status_pattern, base))
        call.result = RESULT_STATUS;
    if (table->note_agents_part)
        table->note_agents_part(base, &call);
    call.stack_slots = MAX(g_bit_nth_msf(needed_slots(&call), -1) - REGISTER_SLOTS, 0);
    return call;
}

const char *gpu_api_status_name(enum gpu_api api, int64_t status)
{
    const struct status_name *known = api == API_HIP ? hip_statuses : opencl_statuses;

    while (known->name && known->status != status)
        known++;
    return known->name;
}

static void plan_call(struct planning *planning, const struct symbol *symbol, const char *name,
                      const struct api_call *call)
{
    struct site site = {.kind = SITE_CALL};
    g_auto(SymbolNames) names = {.mangled = symbol->name};
    /* Any other call changes something that later figures depend on. */
    bool can_be_missed = call->role == ROLE_NONE || call->role == ROLE_SET_ARGUMENT;
    bool is_tick =
        planning->wishes->tick && pattern_takes(planning->wishes->tick, planning->object, &names);
    bool is_excluded =
        !is_tick && patterns_take(planning->wishes->exclusions, planning->object, &names);

    if ((is_excluded && can_be_missed) || !plan_entry(planning, symbol, needed_slots(call), &site))
        return;

    struct function *function = planning->catalog->sites < MAX_CALL_SITES
                                    ? catalog_add(planning->catalog, name, planning->object)
                                    : NULL;

    if (!function) {
        note_problem(planning, "%s is past the limit on functions", name);
        return;
    }
    function->is_api = true;
    function->call = *call;
    /* Without its answer, a thread's device is at worst unknown. */
    site.may_be_throttled =
        (can_be_missed || call->role == ROLE_ASK_DEVICE) && call->inert && !is_tick;
    /* Its probe may have to stay, and then passes over the calls that change nothing. */
    bool sets_device = call->role == ROLE_SET_DEVICE && call->subject && !is_tick;

    function->traits = (struct function_traits){
        is_excluded, is_tick, .may_be_throttled = site.may_be_throttled || sets_device};
    site.cookie.subject = function->number;
    site.cookie.site = planning->catalog->sites++;
    g_array_append_val(planning->sites, site);
}

void gpu_api_plan(struct planning *planning, const struct api_table *table)
{
    g_autoptr(GHashTable) planned = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < planning->exports->len; i++) {
        struct symbol *symbol = &g_array_index(planning->exports, struct symbol, i);
        g_autofree char *name = symbol->is_function ? demangle(symbol->name, false) : NULL;

        /* One function may be exported under several symbol versions. */
        if (name && matches(table->export_pattern, name) &&
            g_hash_table_add(planned, &symbol->address)) {
            struct api_call call = gpu_api_meaning(table, name);

            plan_call(planning, symbol, name, &call);
        }
    }
}
