/* When the probes count: from the start to the end, less the pauses. */
#pragma once

#include "probe/tracer.h"

/* Returns the time. */
uint64_t counting_start(struct tracer *tracer, bool paused);

void counting_stop(struct tracer *tracer);

/* After this no figure of a stopped tracer changes, and its target is not held again. */
void counting_settle(void);

void counting_pause(struct tracer *tracer);
void counting_resume(struct tracer *tracer);
bool counting_is_paused(const struct tracer *tracer);

/* Has the kernel write down where each thread stands, for a profile of the run so far. */
void counting_take_reading(struct tracer *tracer);
