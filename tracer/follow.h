/* Waits for what the tasks do, and acts on it. A request on one task may always fail because the
 * task was killed; its death is then the next news of it. */
#pragma once

#include "tracer/supervisor.h"

/* Handles one report from the kernel without blocking. False if there was none. */
bool follow_next(struct supervisor *supervisor);

/* Stops every task, so that follow_next can detach it. */
void follow_begin_detach(struct supervisor *supervisor);
