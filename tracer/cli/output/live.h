/* What is written while tasks are traced. Nothing here waits for a reader: text that a spool has no
 * room for is dropped, and counted. */
#pragma once

#include "tracer/cli/output/outputs.h"

struct live {
    struct outputs *outputs;
    size_t dropped_intervals, dropped_snapshots;
    size_t gap; /* the intervals dropped since the last that was kept */
};

/* The run's newest interval, to the text report's destination. */
void live_interval(struct live *live, const struct run *run);

/* The report so far, to stderr. */
void live_snapshot(struct live *live, const struct run *run);

/* Once tracing is over: says what was dropped, if anything was. */
void live_say_dropped(const struct live *live);

/* A line of progress during a long simulated run, and whether stderr is a terminal that can show
 * it. */
bool progress_possible(void);
void progress_show(const struct run *run);
