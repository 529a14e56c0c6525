/* What can be worked out from the miss curves of a run that was made with --working-set. */
#pragma once

#include "base/error.h"
#include "report/caches/curve.h"

/* Refuses a saved run that has no curves. */
bool caches_check(const struct run *run, struct error *error);

/* Turns the run's counts into estimates for another L2 or LLC. `geometry` gives all three levels,
 * in the form of the run's own. */
bool caches_resize(struct run *run, const char *geometry, struct error *error);

/* Fills in `beside_others` for each process that has a curve. */
void contention_estimate(struct run *run);

/* Sentences, which are not escaped. With `contention`: who suffers, who causes it and how many jobs
 * fit. Without: that each process had a whole LLC, if that matters. A NULL ends the list, and the
 * caller frees it and each sentence. */
char **caches_findings(const struct run *run, bool contention);

/* With --data, gives false sharing in a shared mapping its second writer, from another process. */
void caches_pair_writers(struct run *run);
