/* bpfprof list */
#include <stdio.h>
#include <stdlib.h>

#include "cli/commands.h"
#include "cli/options.h"
#include "cli/terminal.h"
#include "report/units.h"
#include "runtime/discovery.h"

G_GNUC_PRINTF(1, 2) static void print_line(const char *format, ...)
{
    va_list args;

    va_start(args, format);

    g_autofree char *raw = g_strdup_vprintf(format, args);
    g_autofree char *line = printable(raw);

    va_end(args);
    puts(line);
}

/* A function's sites come together, its entry first. Returns how many there are. */
static guint print_function(const struct catalog *catalog, const struct site *sites, guint left)
{
    const struct function *function = catalog->functions->pdata[sites->cookie.subject];
    guint count = 1, stepped = sites->cookie.stepped;

    for (; count < left && sites[count].kind == SITE_FUNCTION && !sites[count].cookie.enters &&
           sites[count].cookie.subject == sites->cookie.subject;
         count++)
        stepped += sites[count].cookie.stepped;
    print_line("  %s: %u probe%s%s, %u single-stepped%s", function->name, count,
               count == 1 ? "" : "s", function->is_api ? " and a return probe" : "", stepped,
               function->traits.is_tick ? "; the tick" : "");
    return count;
}

static void print_sighting(const struct catalog *catalog, const struct sighting *sighting)
{
    const struct site *sites = (const struct site *)sighting->sites->data;
    guint others = 0;

    print_line("%s in %s", sighting->runtime->title, sighting->object->path);
    for (guint i = 0; sighting->probed && i < sighting->sites->len;) {
        bool is_function =
            sites[i].kind <= SITE_FUNCTION && sites[i].cookie.subject < MAX_FUNCTIONS;

        others += !is_function;
        i += is_function ? print_function(catalog, &sites[i], sighting->sites->len - i) : 1;
    }
    if (others)
        print_line("  %u probe%s inside its code", others, others == 1 ? "" : "s");
    for (guint i = 0; i < sighting->problems->len; i++)
        print_line("  skipped: %s", (const char *)sighting->problems->pdata[i]);
}

int list_command(int argc, char **argv)
{
    g_auto(Options) options;
    g_autoptr(GError) error = NULL;

    options_parse_list(argc, argv, &options);

    struct process *process = process_open(g_array_index(options.pids, pid_t, 0), &error);

    if (!process)
        return say_error(error);

    struct discovery *discovery = discovery_new(process, &options.wishes, NULL, NULL);

    if (discovery_update(discovery, 0, false, &error) && discovery_check_wishes(discovery, &error))
        for (guint i = 0; i < discovery->sightings->len; i++)
            print_sighting(discovery->catalog,
                           &g_array_index(discovery->sightings, struct sighting, i));
    discovery_free(discovery);
    process_free(process);
    return error ? say_error(error) : EXIT_SUCCESS;
}
