/* The functions that the user named, with a probe at the entry and on each way out. */
#include "numbers.h"
#include "probe/callers.h"
#include "runtime/function_sites.h"

struct choice {
    struct code code;
    char *name;
    bool is_tick, is_go;
};

static bool is_go_function(const struct object *object, const char *name)
{
    return go_table(object).size && strchr(name, '.') && !g_str_has_suffix(name, ".abi0");
}

/* A compiler's specialised copy of a function is that function. */
static char *without_clone_suffix(const char *name)
{
    static const char *const suffixes[] = {".isra.", ".constprop.", ".llvm.", ".lto_priv.",
                                           ".__uniq."};
    size_t length = strlen(name);

    for (size_t i = 0; strchr(name, '.') && !strstr(name, ".part.") && i < G_N_ELEMENTS(suffixes);
         i++) {
        const char *suffix = strstr(name, suffixes[i]);

        length = suffix ? MIN(length, (size_t)(suffix - name)) : length;
    }
    return g_strndup(name, length);
}

static void free_choice(void *choice)
{
    g_free(((struct choice *)choice)->name);
    g_free(choice);
}

/* Of the names of one function, "read" is better than "__read" or "__libc_read". */
static bool is_better_name(const char *name, const char *than)
{
    return strspn(name, "_") != strspn(than, "_") ? strspn(name, "_") < strspn(than, "_")
                                                  : strlen(name) < strlen(than);
}

static void choose(GHashTable *choices, struct code code, const char *name, bool is_tick,
                   bool is_go)
{
    struct choice *choice = g_hash_table_lookup(choices, &code.address);

    if (!choice) {
        choice = g_new(struct choice, 1);
        *choice = (struct choice){code, g_strdup(name), .is_go = is_go};
        g_hash_table_insert(choices, &choice->code.address, choice);
    } else if (is_better_name(name, choice->name)) {
        g_free(choice->name);
        choice->name = g_strdup(name);
    }
    choice->is_tick |= is_tick;
    if (code.size > choice->code.size)
        choice->code = code;
}

/* Which one the loader took can't be told without running the resolver, so all are probed. */
static void choose_implementations(struct planning *planning, GHashTable *choices,
                                   const struct symbol *resolver, const char *name, bool is_tick)
{
    g_autoptr(Flow) flow = flow_new(planning->object, symbol_code(planning->object, resolver));
    struct code function;
    uint64_t address;
    int found = 0;

    if (g_regex_match_simple("^_*(time|gettimeofday)$", name, 0, 0)) {
        note_problem(planning, "%s runs in the kernel's vDSO, which takes no probe", name);
        return;
    }
    for (guint i = 0; flow && i < flow->count; i++) {
        struct instruction instruction = step_instruction(&flow->steps[i]);

        if (instruction_loads_address(&instruction, &address) &&
            function_starting_at(planning->object, address, &function) && ++found)
            choose(choices, function, name, is_tick, false);
    }
    if (!found)
        note_problem(planning, "%s is an IFUNC whose implementations can't be found", name);
}

static void consider(struct planning *planning, GHashTable *choices, const struct symbol *symbol)
{
    const struct wishes *wishes = planning->wishes;
    g_autofree char *original = without_clone_suffix(symbol->name);
    g_auto(SymbolNames) names = {.mangled = original};
    bool is_tick = wishes->tick && pattern_takes(wishes->tick, planning->object, &names);
    bool is_wanted = patterns_take(wishes->functions, planning->object, &names);

    if (!is_tick && (!is_wanted || patterns_take(wishes->exclusions, planning->object, &names)))
        return;

    const struct function *timed = catalog_find(planning->catalog, plain_name(&names));

    if (timed && timed->is_api)
        return;
    if (symbol->is_resolver) {
        choose_implementations(planning, choices, symbol, full_name(&names), is_tick);
    } else {
        choose(choices, symbol_code(planning->object, symbol), full_name(&names), is_tick,
               is_go_function(planning->object, symbol->name));
    }
}

/* After a call that never returns, there may be only padding. */
static bool runs_off_its_end(const struct flow *flow)
{
    FOR_EACH_STEP(step, flow) {
        if ((step->kind != STEP_PLAIN && step->kind != STEP_BRANCH) || flow_next(flow, step))
            continue;

        struct instruction last = step_instruction(step);

        if (!instruction_is(&last, NOP) && !instruction_is(&last, SYSCALL))
            return true;
    }
    return false;
}

static bool has_step(const struct flow *flow, enum step_kind kind)
{
    FOR_EACH_STEP(step, flow)
        if (step->kind == kind)
            return true;
    return false;
}

static bool may_tail_call(const struct flow *flow)
{
    FOR_EACH_STEP(step, flow)
        if (!step->in_function || step_jumps_out(step) || step->to == flow->entry)
            return true;
    return false;
}

struct planned {
    GArray *sites;
    guint steps; /* with those of the functions that it tail-calls, and so more than theirs */
};

/* What the functions planned so far mean for the rest of the plan. */
struct progress {
    GArray *planned;
    GArray *forwarders; /* the addresses of those that need probes at their callers */
    GHashTable *shared; /* where the functions start whose exits they have probed */
};

static void note_shared_code(const struct flow *flow, GHashTable *shared)
{
    FOR_EACH_STEP(step, flow)
        if (!step->in_function && step->has_unknown_source)
            g_hash_table_add(shared, GSIZE_TO_POINTER(step->code.address));
}

/* A tail caller's probe on the same return might run first, and end it before its callee began. */
static bool add_sites(const struct flow *flow, const struct choice *choice, GHashTable *shared,
                      GArray *sites)
{
    const union cookie cookie = {.is_go = choice->is_go};

    return (!g_hash_table_contains(shared, GSIZE_TO_POINTER(choice->code.address)) &&
            add_instant_site(flow, cookie, sites)) ||
           add_function_sites(flow, cookie, true, sites);
}

static void plan_function(struct planning *planning, const struct choice *choice,
                          const struct flow *flow, const struct progress *progress)
{
    g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));
    const char *obstacle = !choice->code.size       ? "has no known size"
                           : !flow                  ? "can't be decoded"
                           : runs_off_its_end(flow) ? "runs on into other code"
                           : !add_sites(flow, choice, progress->shared, sites)
                               ? "has an instruction that the kernel won't probe"
                               : NULL;
    struct function *function =
        obstacle ? NULL : catalog_add(planning->catalog, choice->name, planning->object);

    if (!function) {
        note_problem(planning, "%s %s", choice->name, obstacle ?: "is past the limit on functions");
        return;
    }
    function->is_go |= choice->is_go;
    function->traits.is_tick |= choice->is_tick;
    function->traits.may_tail_call |= may_tail_call(flow);
    function->traits.may_be_throttled = !function->traits.is_tick;
    for (guint i = 0; i < sites->len; i++) {
        struct site *site = &g_array_index(sites, struct site, i);

        site->cookie.subject = function->number;
        site->may_be_throttled = function->traits.may_be_throttled;
    }
    g_array_append_vals(progress->planned, &(struct planned){g_steal_pointer(&sites), flow->count},
                        1);
    note_shared_code(flow, progress->shared);
    /* A probe at every return costs each call a trap, so it is put in unasked only where it is sure
     * to be needed. */
    if (flow_has_jump_out(flow) && (planning->wishes->exact || !has_step(flow, STEP_RETURN)))
        g_array_append_val(progress->forwarders, choice->code.address);
}

static int by_address(const void *left, const void *right)
{
    return compare_u64(&((const struct choice *)left)->code.address,
                       &((const struct choice *)right)->code.address);
}

static int by_steps(const void *left, const void *right)
{
    return (int)(((const struct planned *)left)->steps - ((const struct planned *)right)->steps);
}

/* At one instruction, a link's probes run in this order, and a tail caller must end last. */
static void append_callees_first(GArray *planned, GArray *sites)
{
    g_array_sort(planned, by_steps);
    for (guint i = 0; i < planned->len; i++) {
        g_autoptr(GArray) own = g_array_index(planned, struct planned, i).sites;

        g_array_append_vals(sites, own->data, own->len);
    }
}

/* Instant ones come last, when it is known which of them are tail-called. */
static void plan_choices(struct planning *planning, const GList *choices, GArray *forwarders)
{
    g_autoptr(GHashTable) shared = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) instants = g_ptr_array_new();
    g_autoptr(GArray) planned = g_array_new(false, false, sizeof(struct planned));
    const struct progress progress = {planned, forwarders, shared};

    for (; choices; choices = choices->next) {
        const struct choice *choice = choices->data;
        g_autoptr(Flow) flow = flow_new(planning->object, choice->code);

        if (flow && instant_return(flow))
            g_ptr_array_add(instants, choices->data);
        else
            plan_function(planning, choice, flow, &progress);
    }
    for (guint i = 0; i < instants->len; i++) {
        const struct choice *choice = instants->pdata[i];
        g_autoptr(Flow) flow = flow_new(planning->object, choice->code);

        plan_function(planning, choice, flow, &progress);
    }
    append_callees_first(planned, planning->sites);
}

/*
 * A call must end before its caller does. Where one instruction sees both, the caller's link gets
 * a copy of the return's probe, since links run in no fixed order.
 */
static void put_returns_before_exits(GArray *sites, const GArray *returns)
{
    g_autoptr(GHashTable) by_address = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_autoptr(GArray) planned = g_array_copy(sites);

    for (guint i = 0; i < returns->len; i++) {
        struct site *site = &g_array_index(returns, struct site, i);

        g_hash_table_insert(by_address, &site->address, site);
    }
    g_array_set_size(sites, 0);
    for (guint i = 0; i < planned->len; i++) {
        const struct site *site = &g_array_index(planned, struct site, i);
        const struct site *here = g_hash_table_lookup(by_address, &site->address);

        if (here && !site->cookie.enters) {
            struct site copy = *here;

            copy.cookie.subject = site->cookie.subject;
            copy.may_be_throttled = site->may_be_throttled;
            g_array_append_val(sites, copy);
        }
        g_array_append_val(sites, *site);
    }
    g_array_append_vals(sites, returns->data, returns->len);
}

/* Other callers are found as they call. */
static void plan_return_sites(struct planning *planning, const GArray *forwarders)
{
    g_autoptr(GArray) returns = g_array_new(false, false, sizeof(struct site));
    g_autoptr(GArray) calls =
        find_calls(planning->object, (const uint64_t *)forwarders->data, forwarders->len);

    for (guint i = 0; i < calls->len; i++)
        add_return_site(planning->catalog, planning->object,
                        g_array_index(calls, uint64_t, i) + CALL_LENGTH, returns);
    put_returns_before_exits(planning->sites, returns);
}

static void plan_named_functions(struct planning *planning)
{
    const GArray *symbols = object_symbols(planning->object, SYMBOLS_ALL);
    g_autoptr(GHashTable) choices =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_choice);
    g_autoptr(GArray) forwarders = g_array_new(false, false, sizeof(uint64_t));

    for (guint i = 0; i < symbols->len; i++) {
        const struct symbol *symbol = &g_array_index(symbols, struct symbol, i);

        if ((symbol->is_function || symbol->is_resolver) && !strstr(symbol->name, ".cold"))
            consider(planning, choices, symbol);
    }

    g_autoptr(GList) in_order = g_list_sort(g_hash_table_get_values(choices), by_address);

    plan_choices(planning, in_order, forwarders);
    plan_return_sites(planning, forwarders);
}

static bool may_hold_named_function(const struct planning *planning)
{
    const struct wishes *wishes = planning->wishes;

    for (guint i = 0; i < wishes->functions->len; i++)
        if (pattern_covers(wishes->functions->pdata[i], planning->object))
            return true;
    return wishes->tick && pattern_covers(wishes->tick, planning->object);
}

const struct runtime functions_runtime = {
    .id = "functions",
    .title = "functions",
    .kind = RUNTIME_FUNCTIONS,
    .plan = plan_named_functions,
    .is_hidden_in = may_hold_named_function,
};
