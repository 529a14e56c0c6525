/* The event loop: one thread, asleep when nothing happens. */
#pragma once

#include "tracer/supervisor.h"

/* Returns once the run is over and whatever lives on is detached. */
void loop_run(struct supervisor *supervisor);
