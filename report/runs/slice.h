/* One interval of a run as a small run of its own, so that every view can be applied to it. */
#pragma once

#include "report/runs/run.h"

enum slice_members {
    SLICE_ACTIVE,         /* the processes that were active, with no parents */
    SLICE_WITH_ANCESTORS, /* the tree above them too, with empty counts */
};

/* Each process has the interval's counts and CPU time, and the command that it had then. The result
 * borrows from the run, and takes no longer to make as the run grows. */
struct run *slice_create(const struct run *run, const struct interval *interval,
                         enum slice_members members);
