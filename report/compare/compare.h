/* What changed between two runs of one job, and whether it is more than noise. */
#pragma once

#include "report/figures/metrics.h"

enum side { OLD, NEW, SIDES };
extern const char *const side_names[SIDES];

/* A metric that both runs have. */
struct pair {
    const struct metric *metrics[SIDES];
};

enum verdict {
    VERDICT_ABSENT,  /* neither run has a figure */
    VERDICT_UNKNOWN, /* only one has, or only one is whole */
    VERDICT_NOISE,
    VERDICT_CHANGED,
};

struct change {
    struct value values[SIDES];
    enum verdict verdict;
};

struct comparison {
    const struct run *runs[SIDES];
    struct metrics *metrics[SIDES];
    struct count *totals[SIDES]; /* tallies */
    size_t *counterparts[SIDES]; /* by id: the id in the other run, or NO_MATCH */
    struct pair *pairs;
    size_t pair_count;
    char **warnings; /* not escaped */
    size_t warning_count;
    const char *obstacle; /* the first warning that makes the figures unlike, or NULL */
};

/* Borrows the runs. */
struct comparison *compare_create(const struct run *old, const struct run *new);
void compare_destroy(struct comparison *comparison);

/* By any name that metrics_find knows, in either run; or NULL. */
const struct pair *compare_find(const struct comparison *comparison, const char *name);

/* Between a tally of each run. */
struct change compare_change(const struct comparison *comparison, const struct pair *pair,
                             struct count *const tallies[SIDES]);

/* As a part of the old figure; infinite from zero. */
double compare_growth(const struct change *change);
