/* Where readings come from and where they go: what every file of this folder needs. */
#pragma once

#include "base/clock.h"
#include "counters/source.h"
#include "report/runs/run.h"

struct recorder {
    struct source *source;
    enum domain domain;
    struct run *run;
    struct intervals *intervals; /* NULL without -I */
    uint64_t origin_ns;          /* when the run began, on CLOCK_MONOTONIC */
    bool paused;                 /* it is outside the windows that are to be counted */
};

/* Nanoseconds since the run began. */
static inline uint64_t recorder_now(const struct recorder *recorder) {
    return clock_ns(CLOCK_MONOTONIC) - recorder->origin_ns;
}

/* The source's attach, which may not use up the last few descriptors. A simulated counter holds
 * none, and needs those few to read /proc. */
struct counter *recorder_attach(const struct recorder *recorder, const struct target *target,
                                struct error *error);

/* Takes a counter's new readings, `now`, into `raw`, which held its last ones. Unless the recorder
 * is paused, what they gained is added to `kept`: the readings of a counter that ran only in the
 * windows. Both start zeroed. */
void recorder_keep(const struct recorder *recorder, struct reading *kept, struct reading *raw,
                   const struct reading *now);

/* Moves the end of the window that is open, if one is. */
void recorder_extend_window(const struct recorder *recorder, uint64_t end_ns);

/* Adds to each event's sum what happened between two readings of a counter. A NULL `before` stands
 * for the attach. */
void recorder_add(const struct recorder *recorder, struct count *sums, const struct reading *now,
                  const struct reading *before);

/* Adds to a CPU's entry in a list, such as a run and each of its intervals have. The entry is
 * appended if the list has none. */
void cpu_totals_add(struct run *run, struct cpu_counts **list, size_t *length, int cpu,
                    const struct count *counts);
