/* Several runs of one command, lined up process by process. One run is the simplest case. */
#pragma once

#include "report/runs/run.h"

struct repeats {
    struct run *const *runs;
    size_t count;
    const struct run *tree; /* every process of any run, once; only its shape and names are kept */
    struct run *joined;     /* the tree, if it is not the only run itself */
    const struct process **same; /* by the tree's id, then by run */
};

/* The runs must have the same events and scope, and outlive the result. */
struct repeats *repeats_create(struct run *const *runs, size_t count);
void repeats_destroy(struct repeats *repeats);

/* The process of the tree with this id, as it was in one run; NULL if that run didn't have it. */
const struct process *repeats_process(const struct repeats *repeats, size_t id, size_t run);

/* The process whose pid, command and stacks the row shows: from the first run in which it ended
 * worst. */
const struct process *repeats_example(const struct repeats *repeats, size_t id);

/* The number of runs that had it. */
size_t repeats_presence(const struct repeats *repeats, size_t id);

/* How badly a process ended. */
enum fate { FATE_FINE, FATE_RUNNING, FATE_FAILED, FATE_CRASHED };
enum fate repeats_fate(const struct process *process);
