/* Runs the kernels of --doctor under one source, through the same tracer as any command. */
#pragma once

#include "counters/events/event_list.h"
#include "counters/source.h"
#include "tracer/cli/doctor/kernels.h"

/* What became of one of default_events. */
struct measured_event {
    enum {
        EVENT_UNAVAILABLE, /* the CPU or its recipe lacks it */
        EVENT_DEAD,        /* it opens, and always reads 0 */
        EVENT_RAN,
    } state;
    struct error why;        /* if unavailable or dead, or if a kernel got no count */
    double per_load[LEVELS]; /* for each kernel: -1 if it was not run, NaN if it got no count */
};

struct measurement {
    const char *source;
    bool ran; /* some kernel did, whether or not there was anything to count */
    enum traffic traffic;
    struct measured_event events[DEFAULT_EVENT_COUNT];
};

/* Counts with the request's source, on `cpu` or ANY_CPU. A default event that does not fit beside
 * the others gets runs of its own. False only if a kernel could not be run. */
bool measure_kernels(struct measurement *measurement, const struct request *request,
                     const struct kernel kernels[LEVELS], int cpu, struct error *error);
