/* The event loop: it serves the tasks, the signals and the timers, and sleeps when nothing happens.
 */
#pragma once

#include "tracer/follow.h"
#include "tracer/job.h"
#include "tracer/readout.h"

/* Returns once the run is over and whatever lives on is detached. */
void loop_run(const struct job *job, struct follower *follower, const struct readout *readout);
