/* The figures behind a text report. A row's `sums` are one tally for each run, end to end, so that
 * every row of every view has a mean and a spread. */
#pragma once

#include "report/figures/metrics.h"
#include "report/runs/repeats.h"

struct row_figures {
    struct repeats *repeats;
    const struct run *first; /* has the events, the scope and the source of all */
    struct metrics *metrics;
    struct count *total; /* sums */
};

struct spread {
    double deviation; /* the sample standard deviation; NaN with fewer than two values */
    double relative;  /* the same, over the mean */
    double least, most;
};

struct row_figures *row_figures_create(struct run *const *runs, size_t count);
void row_figures_destroy(struct row_figures *summary);

/* Empty sums, which the caller frees. */
struct count *sums_create(const struct row_figures *summary);
void sums_clear(const struct row_figures *summary, struct count *sums);
struct count *sums_of_run(const struct row_figures *summary, struct count *sums, size_t run);
void sums_add(const struct row_figures *summary, struct count *sums, const struct count *other);
void sums_add_process(const struct row_figures *summary, struct count *sums, size_t id);

/* A run that lacks the row adds nothing to a count's mean, so that means add up to the total's.
 * A rate is that of the counts of all runs together. */
struct value sums_mean(const struct row_figures *summary, const struct count *sums,
                       const struct metric *metric);
struct spread sums_spread(const struct row_figures *summary, const struct count *sums,
                          const struct metric *metric);

/* NaNs are left out. */
struct spread spread_of(const double *numbers, size_t count);
