/* Counts a moment of papitree's own work. The kernel schedules no counter for a task in a ptrace
 * stop, so only this shows beforehand whether events fit the PMU together, and count at all. */
#pragma once

#include "counters/groups/groups.h"

struct trial {
    const struct machine *machine;
    const struct resolved_event *events;
    size_t event_count;
    bool with_clock; /* leave room for the pinned event that times multiplexing on a hybrid CPU */
};

/* Events with a term that read 0, though the trial's loads and branches must have caused it. */
struct silence {
    event_set dead;
    /* PAPI presets in which one term read 0 and others counted. That term may only be rare. */
    event_set doubtful;
};

/* Whether the set's events can be on the counters all at once, on each type of core. The error's
 * code is ENOSPC if they open but find no room. `silence` may be NULL. */
bool trial_run(const struct trial *trial, event_set set, struct silence *silence,
               struct error *error);

/* Whether one event counts by itself. If it opens but reads 0, that is ERROR_DEAD_COUNTER. */
bool trial_alone(const struct trial *trial, size_t index, struct error *error);

/* Whether a finished layout opens and reads with these options. */
bool trial_of_layout(const struct layout *layout, const struct groups_options *options);

/* How many copies of an event that needs a general counter fit on one type of core. */
size_t trial_count_counters(const struct machine *machine, int core);

/* ---- fit.c: chooses among events, or divides them, when the PMU can't count all at once ---- */

/* Divides events that each count alone into as few bins as count at once, keeping the halves of a
 * rate together. `bins` holds MAX_EVENTS. Returns their number. */
size_t fit_into_bins(const struct trial *trial, event_set set, event_set *bins);

/* Adds to `named` the most useful of the events in `implied`, as far as all of them count
 * at once with none reading 0. */
event_set fit_default(const struct trial *trial, event_set named, event_set implied,
                      bool breakdown);

/* The events in the set that have this role. */
event_set fit_with_role(const struct trial *trial, event_set set, const char *role);
