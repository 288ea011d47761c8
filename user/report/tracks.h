/* The timeline as it is drawn: a track for each thread, and as many for a device as it needs. */
#pragma once

#include "profile/profile.h"

#define FIRST_DEVICE_TID (1 << 23) /* Linux's ids end at half of this */

struct track {
    char *name;       /* printable */
    int64_t pid, tid; /* a device's has a tid that no thread can have */
    guint number;
    int64_t end_ns;
};

struct placed_event {
    const struct event_row *row;
    const struct track *track;
    const struct placed_event
        *launch; /* the call that sent this work to its device, if it was kept */
    guint number;
    bool throttled;
};

struct tracks {
    GPtrArray *tracks;
    GPtrArray *events; /* struct placed_event, of those that have a start and a duration */
};

struct tracks tracks_of(const struct profile *profile);
void tracks_clear(struct tracks *tracks);

typedef struct tracks Tracks;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Tracks, tracks_clear)

/* What was kept and dropped, as a sentence. */
char *timeline_extent(const struct timeline *timeline);
