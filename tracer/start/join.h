/* Attaches to a running process, its threads and its descendants (-p). */
#pragma once

#include "tracer/root.h"
#include "tracer/tasks.h"

/* `tid` is any of its threads. Leaves them all stopped, for the event loop to count and resume. */
bool join_tree(pid_t tid, struct tasks *tasks, struct root *root, struct error *error);
