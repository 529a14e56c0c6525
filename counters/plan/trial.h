/* Counts a moment of papitree's own work. A stopped task is never given a counter, so only this
 * shows whether events fit the PMU together, and whether they count at all. */
#pragma once

#include "counters/groups/layout.h"

struct trial {
    const struct machine *machine;
    const struct resolved_event *events;
    size_t event_count;
    bool with_clock; /* leave room for the event that times turns on a hybrid CPU */
};

/* Whether the set's events count all at once, on each type of core. The error's code is ENOSPC if
 * they open but find no room. `silent` may be NULL; otherwise it receives the events that the work
 * must have caused and that read 0 all the same. */
bool trial_run(const struct trial *trial, event_set set, event_set *silent, struct error *error);

/* Whether one event counts by itself. The error's code is ENODATA if it is silent. */
bool trial_alone(const struct trial *trial, size_t index, struct error *error);

/* How many copies of an event that needs a general counter fit on one type of core. */
size_t trial_count_counters(const struct machine *machine, int core);
