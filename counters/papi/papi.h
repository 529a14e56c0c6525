/* The `papi` source: one PAPI event set for each target. */
#pragma once

#include "counters/source.h"

enum { PAPI_ABILITIES = CAN_COUNT_CPUS | CAN_SPLIT_BY_CPU | CAN_JOIN_RUNNING | CAN_COUNT_SUBTREES };

/* Takes the plan, unless it fails. */
struct plan;
struct source *papi_source_create(struct plan *plan, unsigned needs, struct error *error);
