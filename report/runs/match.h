/* Finds the same process in two runs of one job, despite new pids, temporary file names, another
 * working folder, and the order in which a parallel build happened to start things. */
#pragma once

#include "report/runs/run.h"

#define NO_MATCH SIZE_MAX

/* For each process of `from`, by id: the id of its counterpart in `to`, or NO_MATCH. No process is
 * the counterpart of two, and the parents of counterparts are counterparts. The caller frees it. */
size_t *match_processes(const struct run *from, const struct run *to);

/* The same. `by_order` has an item for each process of `from`, which is set if only the order of
 * birth told that process, or an ancestor, from its siblings. */
size_t *match_processes_noting_order(const struct run *from, const struct run *to, bool *by_order);
