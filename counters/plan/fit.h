/* Chooses among events, or divides them into groups, when the PMU can't count all at once. */
#pragma once

#include "counters/plan/trial.h"

/* Divides events that each count alone into as few bins as count at once, keeping the halves of a
 * rate together. `bins` holds MAX_EVENTS. Returns their number. */
size_t fit_into_bins(const struct trial *trial, event_set set, event_set *bins);

/* Adds to `named` the most useful of the default events in `implied`, as far as all of them count
 * at once with none reading 0. */
event_set fit_default(const struct trial *trial, event_set named, event_set implied);

/* The events in the set that have this role. */
event_set fit_with_role(const struct trial *trial, event_set set, const char *role);
