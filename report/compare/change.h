/* How one figure changed, and whether that is more than noise. docs/compare.md has the rules. */
#pragma once

#include "report/compare/compare.h"

enum verdict {
    VERDICT_ABSENT,  /* neither side has a figure */
    VERDICT_UNKNOWN, /* only one has, or only one is whole */
    VERDICT_NOISE,
    VERDICT_CHANGED,
};

struct change {
    const struct pair *pair;
    struct value values[SIDES];
    double noise; /* the largest difference that counts as noise; NaN if absent or unknown */
    enum verdict verdict;
    bool over_limit; /* of --fail-above; the verdict is then never noise */
};

/* Between the sums of a row on each side. */
struct change change_between(const struct comparison *comparison, const struct pair *pair,
                             struct count *const sums[SIDES]);

/* The same for one process among others. */
struct change change_of_process(const struct comparison *comparison, const struct pair *pair,
                                struct count *const sums[SIDES]);

/* The noise in a count of about `size`, given its standard deviation between each side's repeats,
 * which is NaN for a single run. */
double change_noise(const struct comparison *comparison, const struct pair *pair, double size,
                    const double deviations[SIDES]);

/* The same, given what is allowed between two single runs. */
double change_noise_given(const struct comparison *comparison, double allowance,
                          const double deviations[SIDES]);

/* The new figure less the old; a missing figure counts as 0. */
double change_difference(const struct change *change);

/* As a part of the old figure; infinite from zero. */
double change_growth(const struct change *change);

/* Whether it grew by more than that. */
bool change_exceeds(const struct change *change, double percent);

/* Whether the metric is one that gets better as it grows, such as a hit rate. */
bool change_more_is_better(const struct pair *pair);
