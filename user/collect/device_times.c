#include "collect/collection.h"

static const char *const source_names[] = {
    [SOURCE_POCL] = DEVICE_TIME_FROM_POCL,
    [SOURCE_PROGRAM] = "clGetEventProfilingInfo",
};

void device_times_add(struct device_times *times, const struct device_key *key,
                      const struct device_totals *totals)
{
    times->by_source[key->source].commands += totals->commands;
    times->by_source[key->source].ns += totals->ns;
}

void device_times_choose(const struct device_times *times, int64_t *ns, int64_t *commands,
                         char **source)
{
    int best = 0;

    for (int i = 1; i < DEVICE_TIME_SOURCES; i++)
        if (times->by_source[i].commands > times->by_source[best].commands)
            best = i;
    *commands = (int64_t)times->by_source[best].commands;
    if (*commands) {
        *ns = (int64_t)times->by_source[best].ns;
        *source = g_strdup(source_names[best]);
    }
}
