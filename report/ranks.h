/* The runs of a cluster job's ranks, as one run with a branch for each. */
#pragma once

#include "report/run.h"

/* The root of a merged run and the head of each branch stand among its processes, with a title for
 * their one argument and nothing counted or measured. No real process has their pid. */
static inline bool ranks_is_branch(const struct process *process) {
    return process->pid == 0;
}

/* The runs must have the same events and scope. The result borrows from them. */
struct run *ranks_merge(struct run *const *runs, size_t count);
