/* The chain of processes that set a run's elapsed time, inferred from when each began and ended.
 *
 * Going back from its end, a process is taken to have waited for the child that ended last; before
 * that child began, for the one that had ended last by then; and so on, within each child too. */
#pragma once

#include "report/runs/run.h"

struct critical_step {
    size_t id;
    size_t depth;    /* the number of steps that are its ancestors */
    uint64_t own_ns; /* the part of its life in which the path is not in one of its children */
    double share;    /* own_ns over the run's elapsed time */
    double beside;   /* the mean number of other childless processes alive in own_ns; NaN if 0 */
};

struct critical_path {
    struct critical_step *steps; /* in order of their start, so a parent precedes its children */
    size_t count;
    uint64_t *childless_ns; /* by id, for every process: how long it lived with no live child */
};

/* The heads of merged ranks are never steps. A run without processes has none. */
struct critical_path critical_path_find(const struct run *run);
void critical_path_destroy(struct critical_path *path);
