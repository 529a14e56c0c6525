/* Attaches to a running process, its threads and its descendants. */
#pragma once

#include "tracer/supervisor.h"

/* Leaves them stopped, for the event loop to count and resume. */
bool join_tree(struct supervisor *supervisor, struct error *error);
