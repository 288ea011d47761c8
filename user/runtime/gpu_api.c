#include "runtime/gpu_api.h"

#include "target/demangle.h"

static struct api_call meaning_of(const struct api_table *table, const char *name)
{
    struct api_call call = {0};

    for (size_t i = 0; i < table->row_count; i++) {
        const struct api_row *row = &table->rows[i];

        if (!g_str_has_prefix(name, row->name))
            continue;

        const char *rest = name + strlen(row->name);

        if (!*rest || g_strcmp0(rest, table->variant_suffix) == 0)
            call = row->call;
    }
    call.api = table->api;
    return call;
}

static uint32_t needed_slots(const struct api_call *call)
{
    uint32_t blocking = call->blocking == ALWAYS_BLOCKS ? 0 : call->blocking;

    return 1U << call->subject | 1U << call->detail | 1U << call->stream | 1U << call->direction |
           1U << call->out | 1U << blocking;
}

static void plan_call(struct planning *planning, const struct symbol *symbol, const char *name,
                      const struct api_call *call)
{
    struct entry_needs needs = {.fixed_slots = needed_slots(call)};
    struct site site = {.kind = SITE_CALL};

    if (!plan_entry(planning, symbol, needs, &site, NULL))
        return;
    if (catalog_add_site(planning->catalog, name, call, &site.cookie))
        g_array_append_val(planning->sites, site);
    else
        g_ptr_array_add(planning->problems,
                        g_strdup_printf("%s is past the limit on functions", name));
}

void gpu_api_plan(struct planning *planning, const struct api_table *table)
{
    g_autoptr(GRegex) pattern = g_regex_new(table->export_pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GHashTable) planned = g_hash_table_new(g_int64_hash, g_int64_equal);

    for (guint i = 0; i < planning->exports->len; i++) {
        struct symbol *symbol = &g_array_index(planning->exports, struct symbol, i);
        g_autofree char *name = symbol->is_function ? demangle(symbol->name, false) : NULL;

        /* One function may be exported under several symbol versions. */
        if (name && g_regex_match(pattern, name, 0, NULL) &&
            g_hash_table_add(planned, &symbol->address)) {
            struct api_call call = meaning_of(table, name);

            plan_call(planning, symbol, name, &call);
        }
    }
}
