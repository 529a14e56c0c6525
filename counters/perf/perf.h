/* The `perf` source: perf_event_open itself. Nothing here prints, exits or needs PAPI, and
 * different sources may be used from different threads. */
#pragma once

#include "counters/source.h"

enum {
    PERF_ABILITIES = CAN_COUNT_CPUS | CAN_SPLIT_BY_CPU | CAN_JOIN_RUNNING | CAN_SAMPLE |
                     CAN_COUNT_SUBTREES | CAN_READ_DEAD
};

/* Goes by the request's events, domain and needs. PAPI's presets are refused. A target's tid may
 * be 0 for the calling thread. */
struct source *perf_probe(const struct request *request, struct error *error);

/* Takes the plan, unless it fails. */
struct plan;
struct source *perf_source_create(struct plan *plan, unsigned needs, struct error *error);
