/* From a process's counts and its curve, the counts that it would have with other caches. */
#pragma once

#include "base/sim_counts.h"
#include "report/caches/curve.h"

/* One of the simulator's counts, under any of its names. NaN if the set lacks it. */
double estimate_counted(const struct run *run, const struct count *counts, enum sim_count which);

/* A level as a process met it. The curve is that of a fully associative cache, and of a sample, so
 * it gives the misses that were counted at a size that is a little off. */
struct level {
    const struct process *process;
    double bytes, bytes_on_curve;
    struct missed missed; /* at `bytes_on_curve` */
};

/* For a process that has a curve. */
struct level estimate_l2(const struct run *run, const struct process *process);
struct level estimate_llc(const struct run *run, const struct process *process);

/* How much more the process would miss if the level had this size. It is negative if less. */
struct missed estimate_change(const struct level *level, double bytes);

/* Adds the changes at L2 and the LLC to the counts that they move. */
void estimate_apply(const struct run *run, struct count *counts, struct missed l2,
                    struct missed llc);

/* Whether that moves an event. */
bool estimate_moves(const struct event *event);
