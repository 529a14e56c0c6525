/* Fits events to the counters that there are. */
#pragma once

#include "counters/plan/trial.h"

/* Divides events that each count alone into as few bins as count at once, keeping the halves of a
 * rate together. `bins` holds MAX_EVENTS. Returns their number. */
size_t fit_into_bins(const struct trial *trial, event_set set, event_set *bins);

/* The most useful part of the default events that counts at once. It may be empty. */
event_set fit_default(const struct trial *trial, event_set set);

/* The events in the set that have this role. */
event_set fit_with_role(const struct trial *trial, event_set set, const char *role);
