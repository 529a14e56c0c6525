/* When each figure is read into the record: at a task's last moments, and for everything at once.
 */
#pragma once

#include "tracer/counting/cpus.h"
#include "tracer/exec/released.h"
#include "tracer/tasks.h"

/* At PTRACE_EVENT_EXIT, the last stop at which the task has its memory. */
void readout_exit_stop(struct task *task);

/* Of a dead task, before it is reaped. `is_last` says that its process ends with it. */
void readout_zombie(struct task *task, bool is_last);

/* Just before it is detached. */
void readout_leaving(struct task *task);

/* All that can be read while the tasks run. */
struct readout {
    const struct recorder *recorder;
    struct tasks *tasks;
    struct released *released;
    struct cpus *cpus;
    struct stacks *stacks;
};

/* Reads all that an interval shows, and appends the interval to the record. */
void readout_interval(const struct readout *readout, uint64_t end_ns);

/* At the edge of a window: reads every counter and CPU clock, and drains every sample. */
void readout_edge(const struct readout *readout);

/* Brings the counts of the run and of each process up to date, and nothing that takes longer. */
void readout_progress(const struct readout *readout);

/* Makes the whole record true as of now. May be repeated. */
void readout_all(const struct readout *readout);

/* The same at the end of the run, when it also releases the counters of whatever lives on. */
void readout_final(const struct readout *readout);
