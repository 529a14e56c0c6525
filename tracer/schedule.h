/* When to count: opens and closes the windows of --delay, --duration and --paused.
 *
 * No counter is ever stopped. Everything is read at each edge of a window, and the recorder leaves
 * out what a reading gained while it was paused. */
#pragma once

#include "tracer/job.h"
#include "tracer/readout.h"
#include "tracer/signals/signals.h"
#include "tracer/stop.h"

/* Times are on CLOCK_MONOTONIC, or NEVER. */
struct schedule {
    const struct job *job;
    struct recorder *recorder;
    const struct readout *readout;
    struct signals *signals;
    uint64_t warm_due_ns, open_due_ns, close_due_ns;
};

/* Before any counter is attached. */
struct schedule schedule_create(const struct job *job, struct recorder *recorder,
                                const struct readout *readout, struct signals *signals);

/* Sets the deadlines. With -p they run from now, when every process has been joined: that can take
 * longer than a short window. */
void schedule_start(struct schedule *schedule);

/* Acts on SIGUSR2, and on the deadlines that have passed. */
void schedule_run(struct schedule *schedule);
uint64_t schedule_next_due(const struct schedule *schedule);

/* Before a stop is served, so that what a task does after a deadline, or after sending SIGUSR2, is
 * on the right side of the edge however late papitree gets a CPU. */
void schedule_before_stop(struct schedule *schedule, struct stop stop);

/* After the last reading. If no window ever opened, the record's zeros become "not counted". */
void schedule_finish(const struct schedule *schedule);
