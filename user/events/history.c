#include "events/history.h"

#define MOST_DEVICES 256

struct history *history_new(bool keeps_timeline)
{
    struct history *history = g_new0(struct history, 1);

    if (keeps_timeline)
        history->newest = g_array_new(false, false, sizeof(struct event));
    history->devices = g_array_new(false, false, sizeof(struct used_device));
    return history;
}

void history_free(struct history *history)
{
    for (guint i = 0; i < history->devices->len; i++)
        g_free(g_array_index(history->devices, struct used_device, i).use);
    g_array_unref(history->devices);
    g_clear_pointer(&history->newest, g_array_unref);
    g_free(history);
}

void history_keep(struct history *history, const struct event *event)
{
    if (!history->newest)
        return;
    if (history->newest->len < TIMELINE_CAPACITY)
        g_array_append_vals(history->newest, event, 1);
    else
        g_array_index(history->newest, struct event, history->events % TIMELINE_CAPACITY) = *event;
    history->events++;
}

struct device_use *history_device(struct history *history, u64 number, const struct work_key *key)
{
    for (guint i = 0; i < history->devices->len; i++) {
        struct used_device *device = &g_array_index(history->devices, struct used_device, i);

        if (device->number == number && device->key.api == key->api &&
            device->key.image == key->image) {
            device->key.device = key->device ?: device->key.device;
            return device->use;
        }
    }
    if (history->devices->len == MOST_DEVICES)
        return NULL;

    const struct used_device device = {number, *key, g_new0(struct device_use, 1)};

    g_array_append_val(history->devices, device);
    return device.use;
}
