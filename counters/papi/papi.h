/* The `papi` source, which has one PAPI event set for each target; the start of PAPI; and its
 * presets. */
#pragma once

#include "counters/events/event.h"
#include "counters/source.h"

enum { PAPI_ABILITIES = CAN_COUNT_CPUS | CAN_SPLIT_BY_CPU | CAN_JOIN_RUNNING | CAN_COUNT_SUBTREES };

/* Takes the plan, unless it fails. */
struct plan;
struct source *papi_source_create(struct plan *plan, unsigned needs, struct error *error);

/* ---- papi_library.c: PAPI is started at most once, and only when it is needed ---- */

/* Gives the index of PAPI's perf_event component, or -1 with the reason why it is unusable. */
int papi_library_start(struct error *error);

/* The version that papitree was built against, such as "7.0". The library has the same. */
const char *papi_library_version(void);

/* When no task on the machine has had a perf event for a second, the next perf_event_open turns on
 * the scheduler's perf hooks and waits 10 to 20 ms for an RCU grace period. This starts PAPI while
 * another thread does that waiting. A failure shows again at PAPI's first use. */
void papi_warm_up(void);

/* ---- papi_presets.c: presets are taken apart into native events, for either source ---- */

/* Takes any letter case. Errors are as for event_resolve. */
bool papi_preset_expand(const char *name, struct preset *preset, struct error *error);

/* Finds each term's weight in a formula such as "N0|N1|4|*|+|". False unless it is a sum of whole
 * multiples of them. */
bool papi_preset_weigh(const char *postfix, struct preset *preset);

/* Visits the presets that PAPI defines for this CPU. False if PAPI is unusable. */
bool papi_preset_each(void (*visit)(void *context, const char *name, const char *description),
                      void *context, struct error *error);
