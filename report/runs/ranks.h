/* The runs of a cluster job's ranks, as one run with a branch for each. */
#pragma once

#include "report/runs/run.h"

/* The root of a merged run and the head of each branch stand among its processes, with a title for
 * their one argument and nothing measured. They have no counts either, except that a rank that
 * counted CPUs instead of processes has its totals there. */
static inline bool ranks_is_branch(const struct process *process) {
    return process->branch;
}

/* A saved run has a branch as a process with pid 0, and its rank and host only in its title. */
void ranks_restore_branch(struct run *run, struct process *process);

/* Whether it is a branch with no counts of its own. */
bool ranks_is_title(const struct run *run, const struct process *process);

/* The runs must have the same events and scope, and be in order of rank. The result borrows from
 * them. */
struct run *ranks_merge(struct run *const *runs, size_t count);

/* The rank that a branch stands for; NOT_MEASURED for any other process. */
int ranks_rank_of(const struct process *process);

/* Where each process ran, by id, whether or not the run is a merged one. The caller frees it. */
struct origin *ranks_origins(const struct run *run);
