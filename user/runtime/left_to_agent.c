/* The probes that --agent makes needless. They wait, in case it can't be loaded. */
#include "runtime/attaching.h"

/* Call trees, ticks and stacks are made by the probes, which must then see every call. */
static bool needs_every_call(const struct discovery *discovery)
{
    return discovery->wishes->functions->len || discovery->wishes->tick ||
           discovery->tracer->stacks;
}

bool discovery_leaves_to_agent(const struct discovery *discovery, const struct function *function)
{
    return function->call.is_wrapped && !function->call.is_gate && !needs_every_call(discovery);
}

void mark_wall_time_only(const struct discovery *discovery, const GArray *sites, bool mark)
{
    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);

        if (site->kind == SITE_CALL)
            ((struct function *)discovery->catalog->functions->pdata[site->cookie.subject])
                ->has_wall_time_only = mark;
    }
}

GArray *choose_sites(const struct discovery *discovery, const GArray *sites, bool of_agent)
{
    GArray *chosen = g_array_new(false, false, sizeof(struct site));

    for (guint i = 0; i < sites->len; i++) {
        const struct site *site = &g_array_index(sites, struct site, i);
        const bool is_agents =
            discovery->awaits_agent &&
            (site->kind == SITE_DEVICE_EVENT ||
             (site->kind == SITE_CALL &&
              discovery_leaves_to_agent(
                  discovery, discovery->catalog->functions->pdata[site->cookie.subject])));

        if (is_agents == of_agent)
            g_array_append_vals(chosen, site, 1);
    }
    return chosen;
}

void discovery_do_without_agent(struct discovery *discovery, bool late)
{
    for (guint i = 0; i < discovery->sightings->len; i++) {
        struct sighting *sighting = &g_array_index(discovery->sightings, struct sighting, i);
        const struct module *module = g_steal_pointer(&sighting->awaiting);
        g_autoptr(GArray) sites = choose_sites(discovery, sighting->sites, true);
        g_autoptr(GError) error = NULL;

        mark_wall_time_only(discovery, sites, false);
        if (module && !attach_sites(discovery, module, sites, &error))
            g_ptr_array_add(sighting->problems, g_strdup(error->message));
        sighting->late |= module && late;
    }
    discovery->awaits_agent = false;
}
