/*
 * Since 5.3, HIP's records name no launch. They come in order on each stream, so the commands of
 * one name wait in a lane for each stream, and a record takes the oldest from the lane that fits.
 */
#pragma once

#include <glib.h>

#include "event_log.h"

#define COPIES_AND_FILLS 1 /* in place of a name's hash */

struct hip_command {
    struct work work;
    u64 called_ns, accepted_ns; /* on the monotonic clock */
    bool counts;                /* it was not sent in a pause */
    bool is_later_part;         /* of a transfer that took several commands */
    bool is_doubtful;           /* its record may be that of a like command on another stream */
};

struct hip_lanes;

struct hip_lanes *hip_lanes_new(void);
void hip_lanes_free(struct hip_lanes *lanes);

/* Takes the command. */
void hip_lanes_add(struct hip_lanes *lanes, u64 name, struct hip_command *command);

/*
 * Null if none fits. One that could as well be of another row in the report does not count. A
 * record that may be of no command here fits only the stream that its queue is known to be.
 */
struct hip_command *hip_lanes_take(struct hip_lanes *lanes, u64 name, const struct event *record,
                                   bool may_be_stray);

/* For a record: 1 + the index of its device, or 0 if that has not been learned. */
u64 hip_lanes_device(const struct hip_lanes *lanes, const struct event *record);
