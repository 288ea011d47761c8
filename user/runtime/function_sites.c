#include "runtime/function_sites.h"

#include <inttypes.h>

#include "return_sites.h"

static struct site site_at(const struct point *point, union cookie cookie)
{
    cookie.stepped = point->stepped;
    cookie.place = point->values[0];
    return (struct site){SITE_FUNCTION, point->code.address, cookie, .relies_on = point->code};
}

/* In a short function the entry and an exit share an instruction, and must come in that order. */
static void add_leaving(GArray *sites, guint first, const struct point *point, union cookie cookie,
                        enum leaving leaving)
{
    struct site site = site_at(point, cookie);

    site.cookie.leaving = leaving;
    site.cookie.condition = point->condition;
    for (guint i = first; i < sites->len; i++) {
        struct site *other = &g_array_index(sites, struct site, i);

        if (other->address != site.address)
            continue;
        if (other->cookie.leaving == STAYS) {
            other->cookie.leaving = leaving;
            other->cookie.condition = point->condition;
            return;
        }
        if (other->cookie.leaving == leaving) {
            other->cookie.condition =
                other->cookie.condition == point->condition ? point->condition : 0;
            return;
        }
    }
    g_array_append_val(sites, site);
}

/*
 * A function that gives up its frame and jumps to its entry calls itself. One with no frame is only
 * looping, and one of Go's is starting again on a larger stack.
 */
static bool has_frame(const struct flow *flow)
{
    FOR_EACH_STEP(step, flow) {
        struct instruction instruction = step_instruction(step);

        if (step->in_function && step->kind == STEP_PLAIN &&
            instruction_writes_register(&instruction, ZYDIS_REGISTER_RSP))
            return true;
    }
    return false;
}

/* The points are the entry's and then the exits'. An exit that comes at once can serve for both. */
static const struct point *cheapest_entry(const struct flow *flow, const GArray *points)
{
    const struct point *all = (const struct point *)points->data;

    for (guint i = 1; i < points->len; i++)
        if (!all[i].stepped && all[i].values[0].base == 1 + SAVED_RSP &&
            !all[i].values[0].in_memory && point_is_in_opening(flow, &all[i]))
            return &all[i];
    return all;
}

bool add_function_sites(const struct flow *flow, union cookie cookie, bool with_exits,
                        GArray *sites)
{
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
    const place_list values = {IN_REGISTER(RSP)};
    guint first = sites->len;

    if (!points_at_or_after(flow, flow->entry, values, points) ||
        (with_exits && !points_at_exits(flow, values, points)))
        return false;

    struct site entry = site_at(cheapest_entry(flow, points), cookie);

    entry.cookie.enters = true;
    g_array_append_val(sites, entry);
    for (guint i = 1; i < points->len; i++) {
        const struct point *point = &g_array_index(points, struct point, i);

        add_leaving(sites, first, point, cookie, point->jumps_out ? JUMPS_OUT : RETURNS);
    }
    for (const struct step *jump = flow->entry->source;
         jump && with_exits && (cookie.is_go || !has_frame(flow)); jump = jump->co_source) {
        struct point point = point_on(jump, jump->condition, values);

        if (jump->in_function && !jump->emulated)
            return false;
        if (jump->in_function)
            add_leaving(sites, first, &point, cookie, JUMPS_TO_ENTRY);
    }
    return true;
}

bool add_instant_site(const struct flow *flow, union cookie cookie, GArray *sites)
{
    const struct step *step = instant_return(flow);

    if (!step)
        return false;

    const struct point point = point_on(step, 0, (place_list){IN_REGISTER(RSP)});
    struct site site = site_at(&point, cookie);

    site.cookie.enters = true;
    site.cookie.leaving = RETURNS;
    g_array_append_val(sites, site);
    return true;
}

bool add_return_site(struct catalog *catalog, const struct object *object, uint64_t address,
                     GArray *sites)
{
    g_autofree char *key = g_strdup_printf("%d %" PRIx64, object->fd, address);
    struct code caller;

    if (g_hash_table_contains(catalog->return_sites, key))
        return true;

    g_autoptr(Flow) flow =
        function_holding(object, address - 1, &caller) ? flow_new(object, caller) : NULL;
    g_autoptr(GArray) points = g_array_new(false, false, sizeof(struct point));
    const struct step *step = flow ? flow_step_at(flow, address) : NULL;
    const struct step *call = step ? flow_previous(flow, step) : NULL;
    /* The return address is just below the stack by then. */
    const place_list values = {{1 + SAVED_RSP, false, -(int)sizeof(uint64_t)}};

    if (!call || (call->kind != STEP_CALL && call->kind != STEP_INDIRECT_CALL) ||
        !points_at_or_after(flow, step, values, points))
        return false;

    struct site site = site_at(&g_array_index(points, struct point, 0),
                               (union cookie){.subject = SUBJECT_RETURN_SITE, .leaving = RETURNS});
    const guint number = g_hash_table_size(catalog->return_sites);

    site.may_be_throttled = number < MAX_RETURN_SITES;
    if (site.may_be_throttled)
        site.cookie.subject = FIRST_RETURN_SITE + number;
    g_array_append_val(sites, site);
    g_hash_table_add(catalog->return_sites, g_steal_pointer(&key));
    return true;
}
