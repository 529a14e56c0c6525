/* The self-check of --doctor. measure.c runs the pointer chases under one source, through the same
 * tracer as any command, and check.c prints the counts beside the known answers. */
#pragma once

#include "counters/events/event_list.h"
#include "counters/source.h"
#include "tracer/cli/doctor/chases.h"

/* What became of one of default_events. */
struct measured_event {
    enum {
        EVENT_UNAVAILABLE, /* the CPU or its recipe lacks it */
        EVENT_DEAD,        /* it opens, and always reads 0 */
        EVENT_RAN,
    } state;
    struct error why;        /* if unavailable or dead, or if a chase got no count */
    double per_load[LEVELS]; /* for each chase: -1 if it was not run, NaN if it got no count */
};

struct measurement {
    const char *source;
    bool ran; /* some chase did, whether or not there was anything to count */
    enum traffic traffic;
    struct measured_event events[DEFAULT_EVENT_COUNT];
};

/* Counts with the request's source, on `cpu` or ANY_CPU. A default event that does not fit beside
 * the others gets runs of its own. False only if a chase could not be run. */
bool measure_chases(struct measurement *measurement, const struct request *request,
                    const struct chase chases[LEVELS], int cpu, struct error *error);

/* Checks `chosen`, the source that the request gets. Where auto chose it, also checks every source
 * that can use the PMU. False if a figure is wrong, an event is dead, or a chase could not run. */
bool doctor_check(const struct request *request, const struct source *chosen);
