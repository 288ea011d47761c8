/* Keeps the probes right while the target changes under them. */
#include "runtime/attaching.h"
#include "runtime/function_sites.h"

void discovery_count_unseen(struct discovery *discovery, GArray *loads)
{
    for (guint i = 0; i < loads->len; i++) {
        const struct address_key *load = &g_array_index(loads, struct address_key, i);

        discovery->unseen_runtimes +=
            !process_module_at(discovery->process, load->image, load->address);
    }
    g_array_unref(loads);
}

void discovery_follow_thread(struct discovery *discovery, bool is_held)
{
    if (tracer_take_loss_of_thread(discovery->tracer) &&
        process_find_live_thread(discovery->process) &&
        tracer_move(discovery->tracer, discovery->process->thread))
        discovery->gaps += !is_held && discovery_has_work(discovery);
}

void discovery_yield_files(struct discovery *discovery)
{
    GHashTableIter each;
    void *object;

    for (g_hash_table_iter_init(&each, discovery->objects_reserved);
         g_hash_table_iter_next(&each, &object, NULL);) {
        if (object_is_reserved(object))
            continue;
        discovery->gaps += process_maps(discovery->process, object);
        groups_remove(discovery->tracer->groups, object);
        process_forget(discovery->process, object);
        object_release(object);
        g_hash_table_iter_remove(&each);
    }
}

bool discovery_sees_breakpoints(const struct discovery *discovery)
{
    const struct process *process = discovery->process;

    for (guint i = 0; i < discovery->sightings->len; i++) {
        const struct sighting *sighting = &g_array_index(discovery->sightings, struct sighting, i);
        const struct module *module = process_newest_module_of(process, sighting->object);

        for (guint j = 0; module && j < sighting->sites->len; j++)
            if (process_byte_state(process, module,
                                   g_array_index(sighting->sites, struct site, j).address) ==
                BYTE_IS_BREAKPOINT)
                return true;
    }
    return false;
}

void discovery_add_return_sites(struct discovery *discovery)
{
    GArray *wanted = discovery->tracer->return_sites;

    for (guint i = 0; i < wanted->len; i++) {
        struct address_key key = g_array_index(wanted, struct address_key, i);
        const struct module *module = process_module_at(discovery->process, key.image, key.address);
        g_autoptr(GArray) sites = g_array_new(false, false, sizeof(struct site));

        if (module &&
            add_return_site(discovery->catalog, module->object, key.address - module->bias,
                            sites) &&
            sites_are_intact(discovery->process, module, sites) &&
            attach_sites(discovery, module, sites, NULL))
            tracer_confirm_return_site(discovery->tracer, key);
    }
    g_array_set_size(wanted, 0);
}
