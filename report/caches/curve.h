/* A process's miss curve, and the sizes of the caches that it is held against. */
#pragma once

#include "base/sim_reuse.h"
#include "report/runs/run.h"

struct cache_sizes {
    double l1, l2, llc; /* in bytes */
};

/* From a run's `geometry`. A level that it doesn't give, as in NULL, is 0. */
struct cache_sizes cache_sizes_of(const char *geometry);

/* Adds what a task's histogram has gained, and brings the process's working set up to date. */
void curve_add(struct process *process, const struct reuse_histogram *now,
               const struct reuse_histogram *before);

/* struct reuse_counts, for sizes between two points and for differences. */
struct missed {
    double misses, lines, l2_cost, llc_cost;
};

/* `sum` plus `factor` times `part`. */
struct missed missed_add(struct missed sum, double factor, struct missed part);

/* For a process that has a curve. It is level beyond both ends. */
struct missed curve_at(const struct process *process, double bytes);

/* The part of its run in which a process would use so many bytes of distinct lines. */
double curve_fill_time(const struct process *process, double bytes);

/* The inverse of that, for `count` rising parts of its run: its footprints in such windows. */
void curve_footprints(const struct process *process, const double *parts, size_t count,
                      double *bytes);
