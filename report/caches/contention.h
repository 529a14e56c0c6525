/* What processes that ran at the same time would have done to each other in a cache that they
 * shared. Their curves tell how much of it each would hold. */
#pragma once

#include "report/caches/curve.h"

struct contention {
    struct missed l2, llc; /* what the process would miss beyond what it did alone */
    double llc_full;       /* the share of its life during which the LLC is full */
    double llc_held;       /* in bytes: its mean part of the LLC during that time */
};

/* When a process ran, on a clock that stands still outside the counted windows, and on which the
 * processes of different hosts never overlap. */
struct life {
    double start_ns, end_ns;
};

/* By process id. The caller frees it. */
struct life *lives_of(const struct run *run);

/* The same. It takes O(n log n) for n processes. */
struct contention *contention_find(const struct run *run);

/* Each adds its level's figures, for the processes that have a curve. */
void contention_share_llc(const struct run *run, struct contention *results);
void contention_share_l2(const struct run *run, struct contention *results);

/* The start or the end of a process's life. */
struct moment {
    double ns, lifetime_ns;
    const struct process *process;
    int sign; /* 1 for its start, -1 for its end */
};

typedef bool process_filter(const struct run *run, const struct process *process,
                            const void *context);

/* Those of the processes that pass the filter and lived for some time, in order. A moment without
 * a process ends the list, which the caller frees. */
struct moment *moments_of(const struct run *run, process_filter *filter, const void *context);

/* Footprints are kept for windows of time that rise from 256 units, by 8 steps to each doubling. */
enum { WINDOWS = 256, FIRST_WINDOW = 256, WINDOWS_PER_DOUBLING = 8 };

/* A process's footprint in each window, if its whole run takes so many units. */
void contention_footprints(const struct process *process, double run_length, double bytes[WINDOWS]);
